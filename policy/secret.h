/* secret.h: where a secret is kept. Its value never passes through this folder. */
#pragma once

#include "lib/fields.h"

#include <stdint.h>

/* Either a file or a command whose output is the secret. */
struct secret_source {
	const char *file;
	struct strings command;
	bool rotates; /* its user may be handed its successor: see lib/secret_file.h */
};

struct secret_sources {
	LIST(struct secret_source);
};

struct secret {
	bool set;
	uint32_t index; /* in a brief: what to ask the warden for */
	struct secret_source source;
};

/* The rows for "file" and "command", in a table for a struct that has a struct secret. */
#define SECRET_FIELDS(type, member)                                    \
	{ "file", read_secret_file, offsetof(type, member) },          \
	{                                                              \
		"command", read_secret_command, offsetof(type, member) \
	}

/* Each fills a struct secret. */
field_reader read_secret_file;
field_reader read_secret_command;
field_reader read_secret; /* a map with one of the two keys */

/* Fails at "node" unless the secret is set. */
int secret_require(const struct secret *secret, const struct node *node, struct error *err);
