/* fields.h: fill a struct from a document, as a table says.
 *
 * A value of the wrong type is an error that names its place. A null counts as absent, and an
 * absent field leaves its member as it was. What is read points into the tree or the arena. */
#pragma once

#include "lib/list.h"
#include "lib/node.h"

struct reading {
	struct arena *arena;
	const void *arg; /* from the table's row */
};

/* Reads "node" into the member at "out". */
typedef int field_reader(const struct reading *how, const struct node *node, void *out,
			 struct error *err);

/* Begins the definition of a field_reader, which need not use "how" or "err". */
#define FIELD_READER(name)                                                                   \
	int name(__attribute__((unused)) const struct reading *how, const struct node *node, \
		 void *out, __attribute__((unused)) struct error *err)

enum {
	FIELD_REQUIRED = 1
};

struct field {
	const char *name;
	field_reader *read;
	size_t offset;
	unsigned flags;
	const void *arg;
};

enum unknown_keys {
	UNKNOWN_IGNORED, /* OCI documents, as their specification asks */
	UNKNOWN_REFUSED, /* our own, where a typo must not widen access */
};

struct shape {
	const struct field *fields;
	size_t count;
	size_t size; /* of the struct */
	enum unknown_keys unknown;
};

#define SHAPE(type, table, unknown_keys)                           \
	{                                                          \
		table, COUNT_OF(table), sizeof(type), unknown_keys \
	}

int fields_read(struct arena *arena, const struct shape *shape, const struct node *map, void *out,
		struct error *err);

/* Numbers and flags for which "absent" differs from zero. */
struct maybe_i64 {
	bool set;
	int64_t value;
};

struct maybe_u64 {
	bool set;
	uint64_t value;
};

struct maybe_bool {
	bool set;
	bool value;
};

struct pair {
	const char *key, *value;
};

struct pairs {
	LIST(struct pair);
};

struct numbers {
	LIST(uint32_t);
};

/* One of a set of names; the table ends with a NULL name. */
struct choice {
	const char *name;
	int value;
};

/* NULL if the key is absent. */
const char *pairs_get(const struct pairs *pairs, const char *key);
/* NULL if no row has the value. */
const char *choice_name(const struct choice *choices, int value);

field_reader read_text;        /* const char * */
field_reader read_bool;        /* bool */
field_reader read_u32;         /* uint32_t */
field_reader read_u64;         /* uint64_t */
field_reader read_i64;         /* int64_t */
field_reader read_maybe_bool;  /* struct maybe_bool */
field_reader read_maybe_u64;   /* struct maybe_u64 */
field_reader read_maybe_i64;   /* struct maybe_i64 */
field_reader read_choice;      /* int or an enum; arg is a table of struct choice */
field_reader read_choice_set;  /* unsigned: a list of choices, their values ORed */
field_reader read_strings;     /* struct strings */
field_reader read_numbers;     /* struct numbers */
field_reader read_pairs;       /* struct pairs, from a map of strings */
field_reader read_node;        /* const struct node *, left as it is */
field_reader read_object;      /* a struct; arg is its shape */
field_reader read_object_ptr;  /* a pointer to a struct, NULL if absent; arg is its shape */
field_reader read_object_list; /* a LIST of structs; arg is their shape */

/* For readers of one's own: fails, naming both types, unless the node can be read as "type". */
int node_expect(const struct node *node, enum node_type type, struct error *err);
