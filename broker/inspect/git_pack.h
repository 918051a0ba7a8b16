/* git_pack.h: the objects of a git pack, for a reader other than a scan. */
#pragma once

#include "lib/error.h"
#include "lib/slice.h"

enum git_type {
	GIT_ADDITION, /* what a delta adds to an object that is not in the pack */
	GIT_COMMIT,
	GIT_TREE,
	GIT_BLOB,
	GIT_TAG,
};

struct git_visitor {
	/* The content lasts until this returns. */
	int (*visit)(void *context, uint8_t type, struct slice content, struct error *err);
	void *context;
};

/* Deltas are resolved. Leaves in *pack what follows the last valid object. */
int git_pack_walk(struct slice *pack, const struct git_visitor *visitor, struct error *err);
/* Both give the same number for an object and its id: enough of the id to find it by. */
uint64_t git_key_of_id(const void *id);
uint64_t git_key_of_object(size_t id_bytes, uint8_t type, struct slice content);
