#include "console/remedy.h"

#include "lib/buffer.h"
#include "lib/list.h"

/* The first row that fits is used, and NULL fits anything. In the texts, {NAME} stands for the
 * receipt's member of that name. */
static const struct remedy_row {
	const char *kind, *outcome, *reason;
	struct remedy remedy;
} remedy_rows[] = {
	{ NULL,
	  NULL,
	  "flood",
	  { "The task was refused so often that these refusals were only counted.",
	    "See the task's earlier refusals: fortctl receipts --task {task} --outcome "
	    "{outcome}" } },
	{ NULL,
	  "denied",
	  "no-service",
	  { "No service of the policy {policy} has this host.",
	    "Add a service for it to policies/{policy}.yaml. \"fortctl policy suggest {task}\" "
	    "prints the narrowest one." } },
	{ NULL,
	  "denied",
	  "no-rule",
	  { "No rule of the service {service} allows it, and what no rule allows is denied.",
	    "Add a rule under services.{service}.allow in policies/{policy}.yaml. \"fortctl policy "
	    "suggest {task}\" prints the narrowest one." } },
	{ NULL,
	  "denied",
	  "deny-rule",
	  { "The rule \"{rule}\" of the service {service} forbids it.",
	    "Remove or narrow that rule in policies/{policy}.yaml: deny beats allow." } },
	{ NULL,
	  "denied",
	  "query",
	  { "It had a query, and the service {service} says \"query: deny\".",
	    "Send it without a query, or remove that line from policies/{policy}.yaml." } },
	{ "syscall",
	  "denied",
	  NULL,
	  { "The sandbox refuses this system call to every task.",
	    "No setting allows it in a task. Only a policy with \"unconfined: true\" does, and "
	    "that "
	    "gives up the whole sandbox." } },
	{ "connect",
	  "denied",
	  NULL,
	  { "A task has no network of its own: its only way out is the broker.",
	    "Add a service for the host to policies/{policy}.yaml, and reach it by its name." } },
	{ "limit",
	  NULL,
	  NULL,
	  { "The task reached one of its limits.",
	    "Raise it with an annotation (fort.pids, fort.memory, fort.cpus, fort.time), up to "
	    "sandbox.ceilings in policies/{policy}.yaml." } },
	{ "end",
	  NULL,
	  "time-limit",
	  { "The task was ended at its time limit.",
	    "Raise it with --annotation fort.time=DURATION, up to sandbox.ceilings.time in "
	    "policies/{policy}.yaml." } },
	{ "end", NULL, "exited", { "The task's command exited." } },
	{ "end", NULL, "stopped", { "The task was told to stop." } },
	{ "end", NULL, "never-started", { "The task ended before its command was started." } },
	{ "end",
	  NULL,
	  END_WARDEN_DIED,
	  { "The task's warden died, which ends the task. Its chain was closed afterwards." } },
	{ "start",
	  NULL,
	  NULL,
	  { "The task started under the policy {policy}. --json shows its layers and limits, and "
	    "each change to what the caller asked for." } },
	{ "exec", NULL, NULL, { "Another command was started in the task, in the same sandbox." } },
	{ "seal", NULL, NULL, { "The host's key signed every receipt before this one." } },
	{ "gap",
	  NULL,
	  NULL,
	  { "A write to the chain was cut short, by a crash or a loss of power." } },
	{ NULL, "allowed", NULL, { "The service {service} of the policy {policy} allows it." } },
	{ NULL,
	  "denied",
	  NULL,
	  { "The broker refuses this whatever the rules say.",
	    "No rule allows it: the request has to change, as the detail says." } },
	{ NULL,
	  "blocked",
	  NULL,
	  { "The rules allow it, and the broker stopped it for what it held.",
	    "No rule allows it: the request or its answer has to change, as the detail says." } },
};

static bool fits(const char *wanted, const char *value)
{
	return !wanted || slice_is(slice_of(value), wanted);
}

static const char *fill_in(struct arena *arena, const char *text, const struct record *record)
{
	auto_buffer struct buffer out = BUFFER_MAX(LEDGER_MAX_LINE_BYTES);
	struct slice rest = slice_of(text);
	struct slice before;
	struct slice name;

	if (!text)
		return NULL;
	while (slice_cut(&rest, '{', &before) && slice_cut(&rest, '}', &name)) {
		const char *key = arena_strndup(arena, name.ptr, name.len);

		buffer_add(&out, before);
		buffer_add_text(&out, node_get_text(record->root, key) ?: "(none)");
	}
	buffer_add(&out, rest);
	return arena_strdup(arena, buffer_text(&out));
}

struct remedy remedy_for(struct arena *arena, const struct record *record)
{
	const struct receipt *receipt = &record->receipt;

	for (size_t i = 0; i < COUNT_OF(remedy_rows); i++) {
		const struct remedy_row *row = &remedy_rows[i];

		if (fits(row->kind, receipt->kind) && fits(row->outcome, receipt->outcome) &&
		    fits(row->reason, receipt->reason))
			return (struct remedy){ fill_in(arena, row->remedy.explanation, record),
						fill_in(arena, row->remedy.change, record) };
	}
	return (struct remedy){ 0 };
}
