/* holds.h: all of a data folder's holds, and the limits on them. */
#pragma once

#include "ledger/hold.h"

enum {
	HOLDS_MAX_PENDING_PER_TASK = 100,
	HOLDS_MAX_PER_TASK = 500, /* these count every hold that is not erased yet */
	HOLDS_MAX_MIB_PER_TASK = 256,
	HOLDS_MAX = 10000,
	HOLDS_MAX_MIB = 4096,
};

struct holds {
	LIST(struct hold);
	const char *damage; /* why one was left out; NULL if all could be read */
};

/* Oldest first, each up to date. Erases those past their retention, and what a crash left. */
int holds_list(struct arena *arena, int data_fd, struct holds *holds, struct error *err);
/* Whether one more, of this size, is within the limits. */
bool holds_have_room(const struct holds *holds, const char *task, uint64_t bytes);
