/* roster.h: what the host's chain says of each task, checked as it is read. */
#pragma once

#include "ledger/lines.h"
#include "ledger/links.h"

/* The place that a task's chain had reached when the host's noted it. */
struct mark {
	uint64_t seq; /* 0 if there is no such entry */
	struct digest head;
	uint64_t host_seq, host_line;
};

struct roster_entry {
	char task[TASK_ID_LEN + 1];
	struct mark start, end;
	bool was_checked;
	struct roster_entry *next;
};

struct roster {
	int data_fd;
	struct lines lines;
	struct links links;
	uint64_t unsealed_line; /* of an entry that no seal or gap has followed yet */
	bool unsealed_is_review;
	struct arena arena;
	void *by_task;
	struct roster_entry *first, *last;
};

#define auto_roster SCOPED(roster_clear)

struct roster roster_new(int data_fd, const struct host_key *key, const struct finding_sink *sink);
void roster_clear(struct roster *roster);
/* Reads what has been added since the last call. */
int roster_catch_up(struct roster *roster, struct error *err);
/* An empty entry is made for a task that the host's chain does not name. */
struct roster_entry *roster_get(struct roster *roster, const char *task);
/* Whether the mark is there, and a good seal covers it. */
bool roster_vouches_for(const struct roster *roster, const struct mark *mark);
