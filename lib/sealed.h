/* sealed.h: pass bytes to another process as a file in memory that nobody can change. */
#pragma once

#include "lib/error.h"
#include "lib/scope.h"
#include "lib/slice.h"

/* Returns the descriptor of a file that holds the parts, one after another. */
int sealed_make(const struct slice *parts, size_t count, struct error *err);
/* Maps the file. Whoever made it is not trusted: it must be sealed, and within the limit. */
int sealed_map(int fd, size_t max_bytes, struct slice *bytes, struct error *err);
void sealed_unmap(struct slice *bytes);

#define auto_unmap SCOPED(sealed_unmap)
