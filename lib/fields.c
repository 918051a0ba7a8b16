#include "lib/fields.h"

#include <inttypes.h>

#include "lib/text.h"

static const char *const type_names[] = {
	[NODE_NULL] = "null",       [NODE_BOOL] = "true or false", [NODE_NUMBER] = "a number",
	[NODE_STRING] = "a string", [NODE_SCALAR] = "one value",   [NODE_LIST] = "a list",
	[NODE_MAP] = "a map",
};

int node_expect(const struct node *node, enum node_type type, struct error *err)
{
	bool scalar = type == NODE_BOOL || type == NODE_NUMBER || type == NODE_STRING;

	if (node->type == type || (scalar && node->type == NODE_SCALAR))
		return 0;
	return node_error(node, err, "must be %s, not %s", type_names[type],
			  type_names[node->type]);
}

static int refuse_unknown_keys(const struct shape *shape, const struct node *map, struct error *err)
{
	node_for_each (member, map) {
		struct nearest nearest = { .typed = member->key };
		bool known = false;

		for (size_t i = 0; i < shape->count; i++)
			known = known || strcmp(shape->fields[i].name, member->key) == 0;
		if (known)
			continue;
		for (size_t i = 0; i < shape->count; i++)
			nearest_offer(&nearest, shape->fields[i].name);
		return node_error(member, err, "unknown key; the nearest known key is \"%s\"",
				  nearest.best);
	}
	return 0;
}

int fields_read(struct arena *arena, const struct shape *shape, const struct node *map, void *out,
		struct error *err)
{
	if (node_expect(map, NODE_MAP, err) < 0)
		return -1;
	if (shape->unknown == UNKNOWN_REFUSED && refuse_unknown_keys(shape, map, err) < 0)
		return -1;
	for (size_t i = 0; i < shape->count; i++) {
		const struct field *field = &shape->fields[i];
		const struct node *value = node_get(map, field->name);
		struct reading how = { arena, field->arg };

		if (value && value->type != NODE_NULL) {
			if (field->read(&how, value, (char *)out + field->offset, err) < 0)
				return -1;
		} else if (field->flags & FIELD_REQUIRED) {
			return node_error(map, err, "needs the key \"%s\"", field->name);
		}
	}
	return 0;
}

const char *pairs_get(const struct pairs *pairs, const char *key)
{
	list_for_each (pair, pairs)
		if (strcmp(pair->key, key) == 0)
			return pair->value;
	return NULL;
}

const char *choice_name(const struct choice *choices, int value)
{
	while (choices->name && choices->value != value)
		choices++;
	return choices->name;
}

FIELD_READER(read_text)
{
	if (node_expect(node, NODE_STRING, err) < 0)
		return -1;
	*(const char **)out = node->text;
	return 0;
}

FIELD_READER(read_bool)
{
	struct slice text = slice_of(node->text);

	if (node_expect(node, NODE_BOOL, err) < 0)
		return -1;
	if (!slice_is_nocase(text, "true") && !slice_is_nocase(text, "false"))
		return node_error(node, err, "must be true or false");
	*(bool *)out = slice_is_nocase(text, "true");
	return 0;
}

static int read_unsigned(const struct node *node, uint64_t max, uint64_t *out, struct error *err)
{
	if (node_expect(node, NODE_NUMBER, err) < 0)
		return -1;
	if (!slice_to_u64(slice_of(node->text), out) || *out > max)
		return node_error(node, err, "must be a whole number from 0 to %" PRIu64, max);
	return 0;
}

FIELD_READER(read_u32)
{
	uint64_t value;

	if (read_unsigned(node, UINT32_MAX, &value, err) < 0)
		return -1;
	*(uint32_t *)out = (uint32_t)value;
	return 0;
}

FIELD_READER(read_u64)
{
	return read_unsigned(node, UINT64_MAX, out, err);
}

FIELD_READER(read_i64)
{
	if (node_expect(node, NODE_NUMBER, err) < 0)
		return -1;
	if (!slice_to_i64(slice_of(node->text), out))
		return node_error(node, err, "must be a whole number that fits in 64 signed bits");
	return 0;
}

FIELD_READER(read_maybe_bool)
{
	struct maybe_bool *maybe = out;

	maybe->set = true;
	return read_bool(how, node, &maybe->value, err);
}

FIELD_READER(read_maybe_u64)
{
	struct maybe_u64 *maybe = out;

	maybe->set = true;
	return read_u64(how, node, &maybe->value, err);
}

FIELD_READER(read_maybe_i64)
{
	struct maybe_i64 *maybe = out;

	maybe->set = true;
	return read_i64(how, node, &maybe->value, err);
}

FIELD_READER(read_choice)
{
	struct strings names = { 0 };

	if (node_expect(node, NODE_STRING, err) < 0)
		return -1;
	for (const struct choice *choice = how->arg; choice->name; choice++) {
		if (strcmp(choice->name, node->text) == 0) {
			*(int *)out = choice->value;
			return 0;
		}
	}
	for (const struct choice *choice = how->arg; choice->name; choice++)
		strings_add(how->arena, &names, choice->name);
	return node_error(node, err, "\"%.80s\" is not one of: %s", node->text,
			  strings_join(how->arena, &names, ", "));
}

FIELD_READER(read_choice_set)
{
	if (node_expect(node, NODE_LIST, err) < 0)
		return -1;
	node_for_each (item, node) {
		int value;

		if (read_choice(how, item, &value, err) < 0)
			return -1;
		*(unsigned *)out |= (unsigned)value;
	}
	return 0;
}

static int read_items(const struct reading *how, const struct node *node, field_reader *read,
		      size_t item_size, void *out, struct error *err)
{
	struct {
		LIST(char);
	} list = { .capacity = node->count + 1 };

	if (node_expect(node, NODE_LIST, err) < 0)
		return -1;
	list.items = arena_array(how->arena, list.capacity, item_size);
	node_for_each (item, node)
		if (read(how, item, list.items + item_size * list.count++, err) < 0)
			return -1;
	memcpy(out, &list, sizeof(list));
	return 0;
}

FIELD_READER(read_strings)
{
	return read_items(how, node, read_text, sizeof(const char *), out, err);
}

FIELD_READER(read_numbers)
{
	return read_items(how, node, read_u32, sizeof(uint32_t), out, err);
}

FIELD_READER(read_pairs)
{
	struct pairs *pairs = out;

	if (node_expect(node, NODE_MAP, err) < 0)
		return -1;
	node_for_each (member, node) {
		if (node_expect(member, NODE_STRING, err) < 0)
			return -1;
		*list_push(how->arena, pairs) = (struct pair){ member->key, member->text };
	}
	return 0;
}

FIELD_READER(read_node)
{
	*(const struct node **)out = node;
	return 0;
}

FIELD_READER(read_object)
{
	return fields_read(how->arena, how->arg, node, out, err);
}

FIELD_READER(read_object_ptr)
{
	const struct shape *shape = how->arg;
	void *object = arena_alloc(how->arena, shape->size);

	memcpy(out, &object, sizeof(object));
	return read_object(how, node, object, err);
}

FIELD_READER(read_object_list)
{
	const struct shape *shape = how->arg;

	return read_items(how, node, read_object, shape->size, out, err);
}
