#include "ledger/roster.h"

#include <fcntl.h>
#include <search.h>

#include "ledger/folder.h"

struct roster roster_new(int data_fd, const struct host_key *key, const struct finding_sink *sink)
{
	return (struct roster){
		.data_fd = data_fd,
		.lines = lines_new(-1, 0),
		.links = links_new(HOST_CHAIN, key, sink),
	};
}

static void leave_to_arena(__attribute__((unused)) void *entry)
{
}

void roster_clear(struct roster *roster)
{
	tdestroy(roster->by_task, leave_to_arena);
	lines_clear(&roster->lines);
	arena_clear(&roster->arena);
}

static int by_task(const void *a, const void *b)
{
	return strcmp(((const struct roster_entry *)a)->task,
		      ((const struct roster_entry *)b)->task);
}

struct roster_entry *roster_get(struct roster *roster, const char *task)
{
	struct roster_entry wanted = { 0 };

	slice_copy(slice_of(task), wanted.task, sizeof(wanted.task));

	struct roster_entry *const *known = tfind(&wanted, &roster->by_task, by_task);

	if (known)
		return *known;

	struct roster_entry *entry = arena_alloc(&roster->arena, sizeof(*entry));

	*entry = wanted;
	if (!tsearch(entry, &roster->by_task, by_task))
		abort();
	*(roster->last ? &roster->last->next : &roster->first) = entry;
	roster->last = entry;
	return entry;
}

static void add_entry(struct roster *roster, const struct record *record)
{
	struct roster_entry *entry = roster_get(roster, record->identity.task);
	struct mark *mark = record_is(record, "start") ? &entry->start : &entry->end;

	/* An end is noted twice if a warden dies just after noting it. The first one binds. */
	if (mark->seq)
		return;
	*mark = (struct mark){
		.seq = record->receipt.count,
		.host_seq = record->seq,
		.host_line = roster->links.line,
	};
	slice_copy(slice_of(node_get_text(record->root, "head")), mark->head.hex,
		   sizeof(mark->head.hex));
}

static void add_line(struct roster *roster, struct slice line)
{
	auto_arena struct arena arena = { 0 };
	struct record record = { 0 };

	if (!links_add(&roster->links, &arena, line, &record) || record_is(&record, "seal") ||
	    record_is(&record, "gap")) {
		if (roster->unsealed_line && roster->unsealed_is_review &&
		    !record_is(&record, "seal"))
			links_report(&roster->links, FINDING_NOTE, roster->unsealed_line,
				     "unsealed-review",
				     "this entry about a hold has no seal of its own, so it proves "
				     "nothing");
		roster->unsealed_line = 0;
		return;
	}

	bool is_mark = record_is(&record, "start") || record_is(&record, "end");

	if (!record.receipt.hold && !(is_mark && ledger_is_task_id(slice_of(record.identity.task))))
		return;
	/* Otherwise the next task to start would seal whatever had been put here without the key.
	 */
	if (roster->unsealed_line)
		links_report(&roster->links, FINDING_PROBLEM, roster->unsealed_line, "unsealed",
			     "this entry has lost the seal that was written with it");
	roster->unsealed_line = roster->links.line;
	roster->unsealed_is_review = !is_mark;
	if (is_mark && ledger_is_task_id(slice_of(record.identity.task)))
		add_entry(roster, &record);
}

int roster_catch_up(struct roster *roster, struct error *err)
{
	struct slice line;
	int result;

	if (roster->lines.fd < 0)
		roster->lines.fd = ledger_open_chain(roster->data_fd, HOST_CHAIN, O_RDONLY, err);
	if (roster->lines.fd < 0)
		return err->code == ENOENT ? 0 : -1;
	while ((result = lines_next(&roster->lines, &line, err)) > 0)
		add_line(roster, line);
	return result < 0 ? error_wrap(err, "%s", ledger_chain_path(HOST_CHAIN).text) : 0;
}

bool roster_vouches_for(const struct roster *roster, const struct mark *mark)
{
	return mark->seq && mark->host_seq < roster->links.sealed_seq;
}
