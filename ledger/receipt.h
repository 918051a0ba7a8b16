/* receipt.h: what one line of a chain says. A NULL string is left out. */
#pragma once

#include "lib/slice.h"

enum {
	TASK_ID_LEN = 16
}; /* lower-case hex digits */

/* The same in every receipt of a task. */
struct task_identity {
	const char *task, *container;
	const char *agent, *intent, *owner, *launcher;
	const char *policy, *policy_hash, *grant;
};

struct receipt {
	const char *kind;
	const char *outcome, *reason, *detail;
	const char *target; /* may be any bytes of the attacker's: the ledger caps and escapes it */
	const char *service, *credential, *rule;
	uint64_t count; /* left out if 0 */
	/* A JSON object, made by trusted code, whose members are added: "start" and "end" have
	 * them. */
	struct slice extra;
};
