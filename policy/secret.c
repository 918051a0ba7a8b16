#include "policy/secret.h"

#include "policy/readers.h"

static int claim(struct secret *secret, const struct node *node, struct error *err)
{
	if (secret->set)
		return node_error(node, err, "a secret has a \"file\" or a \"command\", not both");
	secret->set = true;
	return 0;
}

FIELD_READER(read_secret_file)
{
	struct secret *secret = out;

	return claim(secret, node, err) < 0 ? -1 : read_line(how, node, &secret->source.file, err);
}

FIELD_READER(read_secret_command)
{
	struct secret *secret = out;
	struct strings *command = &secret->source.command;

	if (claim(secret, node, err) < 0 || read_strings(how, node, command, err) < 0)
		return -1;
	if (!command->count || command->items[0][0] != '/')
		return node_error(node, err, "must start with a program's absolute path");
	return 0;
}

int secret_require(const struct secret *secret, const struct node *node, struct error *err)
{
	return secret->set ? 0 : node_error(node, err, "needs the key \"file\" or \"command\"");
}

FIELD_READER(read_secret)
{
	static const struct field fields[] = {
		{ "file", read_secret_file },
		{ "command", read_secret_command },
	};
	static const struct shape shape = SHAPE(struct secret, fields, UNKNOWN_REFUSED);

	if (node->type != NODE_MAP)
		return node_error(node, err,
				  "a secret is not written here; give {file: PATH} or "
				  "{command: [PROGRAM, ...]}");
	if (fields_read(how->arena, &shape, node, out, err) < 0)
		return -1;
	return secret_require(out, node, err);
}
