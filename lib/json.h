/* json.h: read JSON into a tree. The only user of yajl. */
#pragma once

#include "lib/node.h"

/* Strict RFC 8259, apart from a leading byte order mark. "name" appears in errors and must outlive
 * the tree, which lives in the arena. */
int json_parse(struct arena *arena, const char *name, struct slice text, const struct node **root,
	       struct error *err);
