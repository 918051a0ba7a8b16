/* toml.h: find the lists of strings in a TOML document, which is all that fortctl needs of one. */
#pragma once

#include "lib/buffer.h"
#include "lib/list.h"

struct toml_list {
	const char *key; /* with its tables: "engine.runtimes.crun" */
	struct strings values;
	bool appends; /* it holds {append = true}, which is how containers.conf extends a list */
};

struct toml_lists {
	LIST(struct toml_list);
};

/* Other values are passed over, and checked no further than finding their ends needs. */
int toml_read_lists(struct arena *arena, const char *name, struct slice text,
		    struct toml_lists *lists, struct error *err);
/* NULL if there is none. */
const struct toml_list *toml_find(const struct toml_lists *lists, const char *key);
/* The text as a TOML string. */
const char *toml_quote(struct arena *arena, const char *text);
