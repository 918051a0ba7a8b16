/* toml.h: a TOML document, flattened: its lists of strings, its scalars and its tables' names. */
#pragma once

#include "lib/buffer.h"
#include "lib/fields.h"

struct toml_list {
	const char *key; /* with its tables: "engine.runtimes.crun" */
	struct strings values;
	bool appends; /* it holds {append = true}, which is how containers.conf extends a list */
};

struct toml_lists {
	LIST(struct toml_list);
	struct pairs scalars; /* each as text */
	struct strings tables, inline_tables;
};

/* Values are checked no further than finding their ends needs. */
int toml_read_lists(struct arena *arena, const char *name, struct slice text,
		    struct toml_lists *lists, struct error *err);
/* NULL if there is none. */
const struct toml_list *toml_find(const struct toml_lists *lists, const char *key);
/* The text as a TOML string. */
const char *toml_quote(struct arena *arena, const char *text);
