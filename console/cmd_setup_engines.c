/* cmd_setup_engines.c: fortctl setup containerd, crio and docker. */
#include "console/command.h"
#include "console/engines.h"

static int set_up(struct invocation *call, const struct engine *engine, struct error *err)
{
	bool prints = invocation_flag(call, "print");
	struct setup setup = { call->arena, &call->config, prints ? NULL : &call->output->rows };
	struct engine_entry entry = { invocation_flag(call, "name") ?: "fortrun",
				      invocation_flag(call, "policy"),
				      invocation_flag(call, "output") };
	const char *text;

	if (engine_set_up(&setup, engine, entry, prints ? &text : NULL, err) < 0)
		return -1;
	if (prints)
		return setup_print(call, engine->service, text, err);
	output_say(call->output, "A change takes effect after: systemctl restart %s",
		   engine->service);
	return 0;
}

static int run_containerd(struct invocation *call, struct error *err)
{
	return set_up(call, &engine_containerd, err);
}

static int run_crio(struct invocation *call, struct error *err)
{
	return set_up(call, &engine_crio, err);
}

static int run_docker(struct invocation *call, struct error *err)
{
	return set_up(call, &engine_docker, err);
}

static const struct flag flags[] = {
	{ "name", "NAME", "what to call the entry; by default fortrun" },
	{ "policy", "NAME", "pin this policy for the entry" },
	{ "print", NULL, "print the file as it would be, and leave it alone" },
	{ "output", "FILE", "the file to change, if not the usual one", 'o' },
	{ NULL },
};

const struct command command_setup_containerd = {
	.name = "setup containerd",
	.summary = "Add a Kubernetes handler to containerd",
	.help = "Adds it to /etc/containerd/config.toml, and keeps the rest. It is safe to run "
		"again.",
	.flags = flags,
	.columns = setup_file_columns,
	.run = run_containerd,
};

const struct command command_setup_crio = {
	.name = "setup crio",
	.summary = "Add a Kubernetes handler to CRI-O",
	.help = "Writes a drop-in in /etc/crio/crio.conf.d. It is safe to run again.",
	.flags = flags,
	.columns = setup_file_columns,
	.run = run_crio,
};

const struct command command_setup_docker = {
	.name = "setup docker",
	.summary = "Make fortrun known to Docker",
	.help = "Adds it to /etc/docker/daemon.json, and keeps the rest. It is safe to run again.",
	.flags = flags,
	.columns = setup_file_columns,
	.run = run_docker,
};
