/* A warden writes a task's chain, then the host's, then marks the task's closed. So the order here
 * is the reverse: ask how the task stands, catch up with the host's chain, then read the task's.
 * Whatever an earlier step shows to be done, a later one must then find. */
#include "ledger/verify.h"

#include <fcntl.h>
#include <inttypes.h>

#include "ledger/folder.h"
#include "ledger/roster.h"

struct verifier {
	int data_fd;
	struct host_key key;
	struct finding_sink counting;
	const struct finding_sink *sink;
	struct verify_totals *totals;
};

struct task_check {
	struct links links;
	const struct roster_entry *entry;
	bool is_running, is_closed;
	bool was_active;         /* it has receipts that are written only once its start is noted */
	uint64_t end_seq;        /* of its own "end"; 0 if it has none */
	uint64_t bytes_before;   /* its size before the host's chain was read */
	uint64_t differing_line; /* where it is not what the host's chain noted */
	size_t unfinished_bytes;
};

static void count_finding(void *context, const struct finding *finding)
{
	struct verifier *verifier = context;

	if (finding->level == FINDING_PROBLEM)
		verifier->totals->problems++;
	else
		verifier->totals->notes++;
	verifier->sink->report(verifier->sink->context, finding);
}

static void compare_mark(struct task_check *check, const struct mark *mark)
{
	if (mark->seq == check->links.seq && !digest_is(&mark->head, check->links.head.hex) &&
	    !check->differing_line)
		check->differing_line = check->links.line;
}

static int read_chain(struct task_check *check, struct lines *lines, struct error *err)
{
	struct slice line;
	int result;

	while ((result = lines_next(lines, &line, err)) > 0) {
		auto_arena struct arena arena = { 0 };
		struct record record;

		if (!links_add(&check->links, &arena, line, &record))
			continue;
		compare_mark(check, &check->entry->start);
		compare_mark(check, &check->entry->end);
		if (record_is(&record, "end"))
			check->end_seq = record.seq;
		if (lines->offset <= check->bytes_before && record.seq > 1 &&
		    !record_is(&record, "seal") && !record_is(&record, "gap") &&
		    !record_is(&record, "end"))
			check->was_active = true;
	}
	check->unfinished_bytes = lines_unfinished(lines);
	return result;
}

/* The host's chain has the task's end, so the task's must stop exactly there. */
static void judge_ended(const struct task_check *check)
{
	const struct links *links = &check->links;
	uint64_t count = check->entry->end.seq;

	if (links->highest_seq < count)
		links_report(links, FINDING_PROBLEM, links->line + 1, "cut",
			     "the chain stops at receipt %" PRIu64
			     ", and the host's chain says that it had %" PRIu64,
			     links->highest_seq, count);
	else if (links->highest_seq > count || links->torn.first_line || check->unfinished_bytes)
		links_report(links, FINDING_PROBLEM, links->line + (check->unfinished_bytes > 0),
			     "extended", "the chain goes on after its last seal, receipt %" PRIu64,
			     count);
}

static void judge_tail(const struct roster *roster, const struct task_check *check)
{
	const struct roster_entry *entry = check->entry;
	const struct links *links = &check->links;

	if (roster_vouches_for(roster, &entry->end))
		judge_ended(check);
	else if (check->is_closed)
		links_report(
			links, FINDING_PROBLEM, 0, "unlisted",
			"the task has ended, and the host's chain has no sealed entry for that: "
			"it was cut or changed");
	else if (check->was_active && !roster_vouches_for(roster, &entry->start))
		links_report(links, FINDING_PROBLEM, 0, "unlisted",
			     "the host's chain has no sealed entry for the task's start: "
			     "it was cut or changed");
	else if (links->highest_seq < entry->start.seq)
		links_report(links, FINDING_PROBLEM, links->line + 1, "cut",
			     "the chain has lost its start, which the host's chain has");
	else if (!check->is_running)
		links_report(links, FINDING_NOTE, 0, "abandoned",
			     "its warden died, with %" PRIu64 " of %" PRIu64
			     " receipts sealed; removing the container or \"fortctl stop %s\" "
			     "closes the chain",
			     links->sealed_seq, links->seq, links->chain);
}

static int verify_task(struct verifier *verifier, struct roster *roster, const char *task,
		       struct error *err)
{
	auto_lines struct lines lines =
		lines_new(ledger_open_chain(verifier->data_fd, task, O_RDONLY, err), 0);
	struct task_check check = { .links = links_new(task, &verifier->key, &verifier->counting) };
	struct stat status;

	if (lines.fd < 0)
		return err->code == ENOENT ? 0 : -1;
	check.is_running = ledger_has_warden(lines.fd, NULL);
	if (fstat(lines.fd, &status) < 0)
		return error_errno(err, "stat %s", ledger_chain_path(task).text);
	check.is_closed = ledger_is_closed(&status);
	check.bytes_before = (uint64_t)status.st_size;
	if (roster_catch_up(roster, err) < 0)
		return -1;

	struct roster_entry *entry = roster_get(roster, task);

	/* Just made, or by a task that never started. If it starts now, it is not missing. */
	if (!status.st_size && !check.is_closed && !entry->start.seq && !entry->end.seq)
		return 0;
	entry->was_checked = true;
	check.entry = entry;

	uint64_t problems_before = verifier->totals->problems;

	if (read_chain(&check, &lines, err) < 0)
		links_report(&check.links, FINDING_PROBLEM, check.links.line + 1, "unreadable",
			     "%s", err->text);
	if (check.differing_line && verifier->totals->problems == problems_before)
		links_report(&check.links, FINDING_PROBLEM, check.differing_line, "edited",
			     "this line is not the one that the host's chain noted");
	judge_tail(roster, &check);
	/* The next task seals the host's last line, whoever wrote it. So that alone proves no end.
	 */
	if (entry->end.seq && verifier->totals->problems == problems_before &&
	    (!check.end_seq || check.links.sealed_seq < check.end_seq))
		links_report(
			&check.links, FINDING_PROBLEM, check.links.line + 1, "cut",
			"the host's chain says that the task ended, and its own has no sealed end");
	verifier->totals->tasks++;
	verifier->totals->running += check.is_running;
	verifier->totals->receipts += check.links.highest_seq;
	return 0;
}

static void report_missing(struct verifier *verifier, const struct roster *roster, const char *only)
{
	for (const struct roster_entry *entry = roster->first; entry; entry = entry->next) {
		uint64_t line = entry->start.host_line ?: entry->end.host_line;

		/* One that exists and was not checked has started since the folder was listed. */
		if (entry->was_checked || !line || (only && strcmp(only, entry->task) != 0) ||
		    faccessat(verifier->data_fd, ledger_chain_path(entry->task).text, F_OK, 0) == 0)
			continue;

		struct links links = links_new(entry->task, &verifier->key, &verifier->counting);

		links_report(&links, FINDING_PROBLEM, 0, "missing",
			     "the task's chain is gone; line %" PRIu64 " of the host's names it",
			     line);
	}
}

static void judge_host_tail(const struct roster *roster)
{
	const struct links *links = &roster->links;
	uint64_t line = roster->unsealed_line ?: links->torn.first_line;

	if (line || lines_unfinished(&roster->lines))
		links_report(links, FINDING_NOTE, line ?: links->line + 1, "torn-tail",
			     "the last write is unfinished; the next task covers it with a gap");
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int ledger_verify(int data_fd, const char *task, const struct finding_sink *sink,
		  struct verify_totals *totals, struct error *err)
{
	struct verifier verifier = { .data_fd = data_fd, .sink = sink, .totals = totals };
	auto_roster struct roster roster = roster_new(data_fd, &verifier.key, &verifier.counting);
	auto_arena struct arena arena = { 0 };
	struct strings tasks = { 0 };

	*totals = (struct verify_totals){ 0 };
	verifier.counting = (struct finding_sink){ count_finding, &verifier };
	if (task)
		strings_add(&arena, &tasks, task);
	else if (ledger_list_chains(&arena, data_fd, &tasks, err) < 0)
		return -1;
	if (host_key_load_public(data_fd, &verifier.key, err) < 0) {
		if (err->code == ENOENT && !tasks.count &&
		    faccessat(data_fd, ledger_chain_path(HOST_CHAIN).text, F_OK, 0) < 0)
			return 0;
		return error_wrap(err, "no seal can be checked");
	}
	memcpy(totals->key, verifier.key.id, sizeof(totals->key));
	if (tasks.count)
		qsort(tasks.items, tasks.count, sizeof(*tasks.items), by_text);
	if (roster_catch_up(&roster, err) < 0)
		return -1;
	list_for_each (id, &tasks)
		if (verify_task(&verifier, &roster, *id, err) < 0)
			return -1;
	report_missing(&verifier, &roster, task);
	judge_host_tail(&roster);
	return 0;
}
