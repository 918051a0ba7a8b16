/* record.h: one line of a chain, as read back.
 *
 * Nothing here is verified. Fields and kinds that this release does not know stay in "root". */
#pragma once

#include "ledger/receipt.h"
#include "lib/node.h"

enum {
	LEDGER_FORMAT = 1,
	LEDGER_MAX_LINE_BYTES = 256 * 1024,
	LEDGER_MAX_TORN_BYTES = 8 * 1024 * 1024,
};

/* An absent field is NULL or 0, but "time", "prev", "host" and receipt.kind are always there. */
struct record {
	const struct node *root;
	uint64_t version, seq;
	const char *time, *prev, *host;
	struct task_identity identity;
	struct receipt receipt;
};

/* False if the line, which has no newline, is not a receipt. The record lives in the arena. */
bool record_parse(struct arena *arena, struct slice line, struct record *record);
bool record_is(const struct record *record, const char *kind);
/* The member's value; 0 unless it is a whole number. */
uint64_t record_number(const struct record *record, const char *name);

/* The end of a chain's file. */
struct tail {
	uint64_t file_bytes;
	struct record last; /* the last receipt; its root is NULL if there is none */
	struct slice line;  /* that receipt's bytes */
	uint64_t line_offset;
	struct slice torn;  /* all that follows its line */
	bool lacks_newline; /* the file does not end in one */
};

/* Takes time that does not depend on the chain's length. */
int record_read_tail(struct arena *arena, int chain_fd, struct tail *tail, struct error *err);
/* The same, as if the file ended at "offset". */
int record_read_before(struct arena *arena, int chain_fd, uint64_t offset, struct tail *tail,
		       struct error *err);
/* The chain's "end", behind whatever seals and gaps follow it. *end is zeroed if there is none. */
int record_find_end(struct arena *arena, int chain_fd, const struct tail *tail, struct record *end,
		    struct error *err);
