/* reader.h: the receipts that match a filter, in the order of their times.
 *
 * A task's receipts include those about its holds, which are in the host's chain.
 * Lines that are not receipts are passed over: it is verify.h that judges a chain. Memory grows
 * with the number of tasks, not of receipts. */
#pragma once

#include "ledger/record.h"

/* NULL matches anything. */
struct receipt_filter {
	const char *task; /* a whole id, as ledger_find_task gives, or HOST_CHAIN */
	const char *agent, *owner, *outcome, *kind;
	const char *since; /* as clock_timestamp writes it */
};

struct receipt_visitor {
	/* "chain" is the id of the file's task. The record lasts until this returns. A result
	 * other than 0 ends the reading, and is passed on. */
	int (*visit)(void *context, const char *chain, const struct record *record,
		     struct error *err);
	/* When following: all that is written so far has been visited. */
	int (*caught_up)(void *context, struct error *err);
	void *context;
};

int ledger_read(int data_fd, const struct receipt_filter *filter,
		const struct receipt_visitor *visitor, struct error *err);
/* As ledger_read, and then each receipt as it is written. Waits for a ledger that is not there. */
int ledger_follow(const char *data_dir, const struct receipt_filter *filter,
		  const struct receipt_visitor *visitor, struct error *err);
