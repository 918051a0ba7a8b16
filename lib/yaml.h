/* yaml.h: read YAML into a tree. The only user of libyaml.
 *
 * Every scalar but null is a NODE_SCALAR, quoted or not: its field decides what it means. So a
 * document means the same in block style, in flow style and as JSON. */
#pragma once

#include "lib/node.h"

/* Takes UTF-8, or UTF-16 with its byte order mark. Refuses aliases, tags and a second document. An
 * empty document is an empty map. "name" appears in errors and must outlive the tree. */
int yaml_parse(struct arena *arena, const char *name, struct slice text, const struct node **root,
	       struct error *err);
/* The same tree, from text that is known to be JSON. Faster, and gives no line numbers. */
int yaml_parse_json(struct arena *arena, const char *name, struct slice text,
		    const struct node **root, struct error *err);
