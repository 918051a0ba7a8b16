/* node.h: a parsed document, the same for JSON and YAML.
 *
 * A tree holds valid UTF-8 without NUL, no repeated key, and at most NODE_MAX_DEPTH levels. */
#pragma once

#include "lib/arena.h"
#include "lib/slice.h"

enum {
	NODE_MAX_DEPTH = 64
};

enum node_type {
	NODE_NULL,
	NODE_BOOL,
	NODE_NUMBER,
	NODE_STRING,
	NODE_SCALAR, /* YAML: text that is a string, a number or a boolean, as its field asks */
	NODE_LIST,
	NODE_MAP,
};

struct node {
	enum node_type type;
	unsigned line;    /* 0 where the parser gives none */
	const char *key;  /* a map member's name; in the root, the document's name */
	const char *text; /* a scalar as written: numbers are not converted, "true" is text */
	size_t count;     /* of children */
	struct node *parent, *first, *next;
};

#define node_for_each(child, container) \
	for (const struct node *(child) = (container)->first; (child); (child) = (child)->next)

/* NULL unless "map" is a map with that member. "map" may be NULL. */
const struct node *node_get(const struct node *map, const char *key);
/* The member's text, or NULL unless it is a scalar. */
const char *node_get_text(const struct node *map, const char *key);

void node_format_error(const struct node *node, struct error *err, const char *format, ...)
	PRINTF_LIKE(3);
void node_prepend_place(const struct node *node, struct error *err);

/* (node, err, format, ...): EINVAL, as "FILE:LINE: services.api.allow[2]: TEXT". */
#define node_error(...) (node_format_error(__VA_ARGS__), error_result())
/* Puts the same place before an error that is already set. */
#define node_wrap(node, err) (node_prepend_place(node, err), error_result())

/* Turns a parser's events into a tree, and keeps the promises above. */
struct node_builder {
	struct arena *arena;
	const char *name;
	unsigned line; /* where the next event is */
	struct node *root, *open, *previous;
	const char *key; /* of the member whose value comes next */
	unsigned key_line;
	size_t depth;
};

int node_builder_key(struct node_builder *builder, struct slice key, struct error *err);
/* Adds a scalar, or opens a list or a map. */
int node_builder_add(struct node_builder *builder, enum node_type type, struct slice text,
		     struct error *err);
int node_builder_close(struct node_builder *builder, struct error *err);
