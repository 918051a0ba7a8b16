/* verify.h: check a whole ledger: each chain, and each task's against the host's.
 *
 * Takes no lock, and is right while tasks start, run and end. Time is linear in the ledger's size,
 * and memory in the number of its tasks. */
#pragma once

#include "ledger/links.h"

struct verify_totals {
	uint64_t tasks, running, receipts;
	uint64_t problems, notes;
	char key[KEY_ID_LEN + 1]; /* empty if there was nothing to verify */
};

/* "task" is NULL for all of them. Fails only if it cannot look: what it finds goes to the sink. */
int ledger_verify(int data_fd, const char *task, const struct finding_sink *sink,
		  struct verify_totals *totals, struct error *err);
