/* git_push.h: the start of a git-receive-pack request, and a report that refuses it.
 *
 * The formats are in git's gitprotocol-pack. A push is the same in protocol versions 0 and 2. The
 * pack that follows is not read. */
#pragma once

#include "lib/buffer.h"
#include "lib/list.h"

enum {
	GIT_MAX_UPDATES = 4096, /* with the push options */
	GIT_MAX_REF_BYTES = 1024,
	GIT_PUSH_INCOMPLETE = 1,
};

struct git_update {
	const char *ref; /* valid, and starts with "refs/" */
	const char *old_id, *new_id;
	bool deletes;
};

struct git_push {
	struct {
		LIST(struct git_update);
	} updates; /* none in the probe that comes before a large push */
	struct strings options;
	size_t pack_offset;
	bool wants_report, has_side_band;
};

/* "complete" says that nothing follows "body". Returns GIT_PUSH_INCOMPLETE if more is needed. */
int git_push_parse(struct arena *arena, struct slice body, bool complete, struct git_push *push,
		   struct error *err);
/* Rejects every update. The one for "ref" gets the message; if "ref" is NULL, all do. */
void git_push_reject(const struct git_push *push, const char *ref, const char *message,
		     struct buffer *out);
/* Adds the capability "no-thin" to a service's list of refs, if that is what "refs" starts with. */
void git_push_forbid_thin(struct buffer *refs);
