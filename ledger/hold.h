/* hold.h: a request that waits for a review, on disk.
 *
 *   DATA/holds/ID/request     the bytes, written once
 *   DATA/holds/ID/hold.json   how it stands; the hold exists once this does
 *   DATA/holds/ID/answer      the service's, if it was kept
 *
 * Only a process with the lock on the folder changes a hold, and the sender keeps that lock until
 * it has stored the result. So a hold that is "sending" and not locked has lost its sender. No
 * daemon is needed for that or for expiry: whoever reads a hold next brings it up to date. */
#pragma once

#include "ledger/receipt.h"
#include "lib/hold_state.h"

#define HOLDS_FOLDER "holds"
#define HOLD_RECORD_FILE "hold.json"
#define HOLD_REQUEST_FILE "request"
#define HOLD_ANSWER_FILE "answer"

/* Times are as clock_wall_ms counts. */
struct hold {
	const char *id;
	enum hold_state state;
	struct task_identity identity;
	struct receipt why; /* as the "held" receipt has it */
	const char *digest; /* of the request */
	uint64_t bytes;
	uint64_t created_ms, expires_ms, retention_ms;

	uint64_t closed_ms; /* when it reached a final state */
	const char *reviewer;
	const char *note; /* why it was rejected, or was not sent; the task may read it */
	uint64_t status;  /* of the service's answer */
};

/* Stores a pending hold, synced, and fills in its digest and size. Returns its lock. */
int hold_create(struct arena *arena, int data_fd, struct hold *hold, struct slice request,
		struct error *err);
/* ENOENT if there is none. */
int hold_read(struct arena *arena, int data_fd, const char *id, struct hold *hold,
	      struct error *err);
/* Returns the lock of a pending hold. For any other it fills *hold and fails with EALREADY. */
int hold_lock_pending(struct arena *arena, int data_fd, const char *id, struct hold *hold,
		      struct error *err);
/* Fails unless the bytes are those that were held. */
int hold_read_request(int data_fd, const struct hold *hold, struct buffer *request,
		      struct error *err);
int hold_read_answer(int data_fd, const struct hold *hold, struct buffer *answer,
		     struct error *err);

/* Adds a receipt about the hold to the host's chain, synced. */
int hold_note(int data_fd, const struct hold *hold, const struct receipt *receipt,
	      struct error *err);
/* Records that the hold has reached the state that *hold says: in the host's chain first, so that
 * no change lacks its receipt. "reason" is that receipt's. Both are synced. */
int hold_advance(int data_fd, int lock_fd, struct hold *hold, const char *reason,
		 struct error *err);

/* Returns the hold's folder, not locked. */
int hold_open(int data_fd, const char *id, struct error *err);
/* Removes the hold, its content first. */
void hold_erase(int data_fd, int lock_fd, const char *id);
