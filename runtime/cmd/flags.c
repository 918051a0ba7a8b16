/* flags.c: the command line, as callers written for Go's flag packages spell it. */
#include <inttypes.h>
#include <stdio.h>

#include "lib/file.h"
#include "lib/text.h"
#include "runtime/cmd/command.h"

static const struct flag help_flag = { "help", NULL, "show this help", 'h' };

static int find_flag(const struct flag *flags, struct slice spelling, const struct flag **found,
		     struct error *err)
{
	struct slice name = slice_from(spelling, 1);
	struct nearest nearest = { .typed = spelling.ptr };

	slice_strip_prefix(&name, "-");
	*found = &help_flag;
	if (slice_is(name, "help") || slice_is(name, "h"))
		return 0;
	for (*found = flags; *found && (*found)->name; ++*found) {
		if (slice_is(name, (*found)->name) ||
		    (name.len == 1 && name.ptr[0] == (*found)->letter))
			return 0;
		nearest_offer(&nearest, (*found)->name);
	}
	return error_set(err, EINVAL, "unknown flag %.*s; the nearest is --%s",
			 SLICE_ARGS(spelling), nearest.best ?: "help");
}

static int take_flag(struct call *call, const struct flag *flags, char ***argv, struct error *err)
{
	struct slice rest = slice_of(*(*argv)++);
	struct slice spelling = rest;
	const char *value = slice_cut(&rest, '=', &spelling) ? rest.ptr : NULL;
	const struct flag *flag;

	if (find_flag(flags, spelling, &flag, err) < 0)
		return -1;
	if (!flag->value && !value)
		value = "true";
	if (!flag->value && strcmp(value, "true") != 0 && strcmp(value, "false") != 0)
		return error_set(err, EINVAL, "--%s must be true or false", flag->name);
	/* Podman probes for a flag by these words. */
	if (!value && !**argv)
		return error_set(err, EINVAL, "--%s requires an argument: %s", flag->name,
				 flag->value);
	*list_push(call->runtime.arena, &call->flags) =
		(struct pair){ flag->name, value ?: *(*argv)++ };
	return 0;
}

int flags_parse(struct call *call, const struct flag *flags, const struct command *command,
		char ***argv, struct error *err)
{
	bool ended = false;

	while (**argv) {
		const char *word = **argv;

		if (strcmp(word, "--") == 0 && (!ended || call->args.count == 1)) {
			ended = true;
			++*argv;
		} else if (!ended && word[0] == '-' && word[1]) {
			if (take_flag(call, flags, argv, err) < 0)
				return -1;
		} else if (!command) {
			break;
		} else {
			strings_add(call->runtime.arena, &call->args, *(*argv)++);
			ended |= command->stops_at_args;
		}
	}
	return 0;
}

void flags_print(const struct flag *flags)
{
	for (const struct flag *flag = flags; flag && flag->name; flag++) {
		char usage[64];

		snprintf(usage, sizeof(usage), "--%s %s", flag->name, flag->value ?: "");
		if (flag->letter)
			printf("  -%c, %-26s %s\n", flag->letter, usage, flag->help);
		else
			printf("      %-26s %s\n", usage, flag->help);
	}
}

const char *flag_value(const struct call *call, const char *name)
{
	const char *value = NULL;

	list_for_each (flag, &call->flags)
		if (strcmp(flag->key, name) == 0)
			value = flag->value;
	return value && value[0] ? value : NULL;
}

bool flag_is_set(const struct call *call, const char *name)
{
	return slice_is(slice_of(flag_value(call, name)), "true");
}

int flag_number(const struct call *call, const char *name, uint64_t max, uint64_t *number,
		struct error *err)
{
	const char *value = flag_value(call, name);

	if (value && (!slice_to_u64(slice_of(value), number) || *number > max))
		return error_set(err, EINVAL, "--%s must be a number from 0 to %" PRIu64, name,
				 max);
	return 0;
}

int flag_wants_json(const struct call *call, bool *json, struct error *err)
{
	const char *format = flag_value(call, "format") ?: "table";

	*json = strcmp(format, "json") == 0;
	return *json || strcmp(format, "table") == 0
		       ? 0
		       : error_set(err, EINVAL, "--format must be table or json");
}

int print_line(struct buffer *text, struct error *err)
{
	buffer_add_byte(text, '\n');
	if (buffer_check(text, "the output", err) < 0)
		return -1;
	return file_write_all(STDOUT_FILENO, buffer_slice(text)) < 0 ? error_errno(err, "write")
								     : 0;
}
