/* join.h: put slices together, in an arena. */
#pragma once

#include "lib/arena.h"
#include "lib/slice.h"

/* The bytes are followed by a NUL. */
struct slice slices_join(struct arena *arena, const struct slice *parts, size_t count);
