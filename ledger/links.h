/* links.h: check that each line of one chain follows from the one before. Does no I/O.
 *
 * After a fault it takes the chain up again at the next receipt, so one change is one report. */
#pragma once

#include "ledger/digest.h"
#include "ledger/key.h"
#include "ledger/record.h"

enum finding_level {
	FINDING_NOTE,    /* worth knowing, and no sign of a change */
	FINDING_PROBLEM, /* the ledger is not as it was written */
};

struct finding {
	enum finding_level level;
	const char *chain;  /* a task's id, or HOST_CHAIN */
	uint64_t line;      /* from 1; 0 if it concerns the whole chain */
	const char *reason; /* a stable code */
	char detail[256];
};

struct finding_sink {
	void (*report)(void *context, const struct finding *finding);
	void *context;
};

struct links {
	const char *chain;
	const struct host_key *key;
	const struct finding_sink *sink;
	uint64_t line, seq;
	uint64_t sealed_seq;   /* of the last seal that holds */
	uint64_t highest_seq;  /* seen so far */
	struct digest head;    /* of the last line */
	struct digest receipt; /* of the last line that was a receipt */
	bool is_adrift;        /* the last receipt was out of place */
	struct {
		uint64_t first_line; /* 0 unless the last line was not a receipt */
		crypto_hash_sha256_state hash;
	} torn;
};

struct links links_new(const char *chain, const struct host_key *key,
		       const struct finding_sink *sink);
/* False if the line is not a receipt; otherwise *record, in the arena, is that receipt. */
bool links_add(struct links *links, struct arena *arena, struct slice line, struct record *record);
void links_report(const struct links *links, enum finding_level level, uint64_t line,
		  const char *reason, const char *format, ...) PRINTF_LIKE(5);
