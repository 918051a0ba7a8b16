/* secret.h: where a secret is kept. Its value never passes through this folder. */
#pragma once

#include "lib/list.h"

#include <stdint.h>

/* Either a file or a command whose output is the secret. */
struct secret_source {
	const char *file;
	struct strings command;
};

struct secret_sources {
	LIST(struct secret_source);
};

struct secret {
	bool set;
	uint32_t index; /* in a brief: what to ask the warden for */
	struct secret_source source;
};
