/* cmd_setup.c: the commands that prepare a host: setup, doctor and secret set. */
#include "console/api.h"
#include "console/command.h"
#include "console/podman_conf.h"
#include "console/prompt.h"
#include "lib/broker_link.h"

const struct column setup_file_columns[] = {
	{ "NAME", "id" },
	{ "STATE", "state" },
	{ "PATH", "path" },
	{ NULL },
};

int setup_print(struct invocation *call, const char *id, const char *text, struct error *err)
{
	auto_buffer struct buffer row = row_new(id);

	if (call->output->layout != LAYOUT_JSON) {
		fputs(text, call->output->file); /* the administrator's own text, as a file */
		return 0;
	}
	json_put_text(&row, "text", text);
	return row_send(&call->output->rows, &row, err);
}

static int print_drop_in(struct invocation *call, struct error *err)
{
	const char *text;

	if (invocation_flag(call, "output"))
		return error_set(err, EINVAL, "give --print or --output, not both");
	if (api_print_podman(call->arena, &call->config, &text, err) < 0)
		return -1;
	return setup_print(call, "drop-in", text, err);
}

static int run_setup_podman(struct invocation *call, struct error *err)
{
	const char *output = invocation_flag(call, "output");

	if (invocation_flag(call, "print"))
		return print_drop_in(call, err);
	if (api_setup_podman(&call->config, output, &call->output->rows, err) < 0)
		return -1;
	if (!output && podman_sole_file())
		output_say(call->output, "While CONTAINERS_CONF is set Podman reads no drop-in: "
					 "merge what --print shows into that file.");
	else if (!output)
		output_say(call->output, "Run a task with: podman run --runtime=fortrun IMAGE");
	return 0;
}

const struct command command_setup_podman = {
	.name = "setup podman",
	.summary = "Make fortrun known to Podman",
	.help = "Writes a containers.conf drop-in, and the guard token in the configuration "
		"folder.\n"
		"It is safe to run again.",
	.flags =
		(const struct flag[]){
			{ "print", NULL, "print the drop-in, and do not install it" },
			{ "output", "PATH", "write it to this file or folder", 'o' },
			{ NULL } },
	.columns = setup_file_columns,
	.run = run_setup_podman,
};

static const char *column_with_fix(struct arena *arena, const struct node *row, const char *key)
{
	const char *fix = node_get_text(row, "fix");
	const char *detail = node_get_text(row, key);

	return fix ? arena_printf(arena, "%s. Fix: %s", detail, fix) : detail;
}

static int run_doctor(struct invocation *call, struct error *err)
{
	size_t failures;

	if (api_doctor(call->config_dir, &call->output->rows, &failures, err) < 0)
		return -1;
	if (failures)
		return error_set(err, ENOTSUP, "%zu check%s failed", failures,
				 failures == 1 ? "" : "s");
	return 0;
}

const struct command command_doctor = {
	.name = "doctor",
	.summary = "Check that this host can run tasks",
	.columns = (const struct column[]){ { "CHECK", "id" },
					    { "STATUS", "status" },
					    { "DETAIL", "detail", column_with_fix },
					    { NULL } },
	.loads_own_config = true,
	.run = run_doctor,
};

static int run_secret_set(struct invocation *call, struct error *err)
{
	auto_buffer struct buffer value = BUFFER_MAX(LINK_MAX_SECRET_BYTES);
	const char *name = call->args.items[0];
	const char *part = invocation_flag(call, "part");
	const char *path;

	/* Found first, so that nobody types a secret that has nowhere to go. */
	if (api_find_secret(call->arena, &call->config, name, part, &path, err) < 0 ||
	    prompt_read_secret(name, &value, err) < 0)
		return -1;
	return api_set_secret(&call->config, name, part, buffer_slice(&value), &call->output->rows,
			      err);
}

const struct command command_secret_set = {
	.name = "secret set",
	.arguments = "NAME",
	.min_args = 1,
	.max_args = 1,
	.summary = "Store a credential's secret, from standard input",
	.help = "NAME is a credential in credentials.yaml. Running tasks use the new secret from\n"
		"their next request.\n\n"
		"Example: gh auth token | fortctl secret set github",
	.flags = (const struct flag[]){ { "part", "KEY", "which secret, if it has several" },
					{ NULL } },
	.columns = setup_file_columns,
	.run = run_secret_set,
};
