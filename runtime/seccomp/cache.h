/* cache.h: compiled filters, kept in a folder that only the runtime's user can write.
 *
 * An entry is named by a hash of its description, and carries a digest of that hash and its code.
 * Any failure counts as a miss. */
#pragma once

#include <linux/filter.h>

#include "lib/arena.h"
#include "lib/slice.h"

enum {
	FILTER_CACHE_MAX_ENTRIES = 64
};

struct filter_key {
	unsigned char bytes[32];
};

struct filter_key filter_key_of(struct slice description);
bool filter_cache_get(struct arena *arena, const char *folder, const struct filter_key *key,
		      struct sock_fprog *out);
/* Makes the folder if it is missing, and removes the oldest entries from a full one. */
void filter_cache_put(const char *folder, const struct filter_key *key,
		      const struct sock_fprog *program);
