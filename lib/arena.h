/* arena.h: memory that is released all at once.
 *
 * Running out of memory ends the process: input is capped so that it cannot cause that.
 * All memory that is handed out is zeroed. */
#pragma once

#include <stddef.h>

#include "lib/error.h"
#include "lib/scope.h"

struct arena {
	struct arena_block *blocks;
};

#define auto_arena SCOPED(arena_clear)

void arena_clear(struct arena *arena);
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t size);
__attribute__((returns_nonnull)) void *arena_array(struct arena *arena, size_t count, size_t size);
/* Copies len bytes and terminates them. */
char *arena_strndup(struct arena *arena, const char *bytes, size_t len);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/* For memory that has a life of its own. Release it with free(). */
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xrealloc(void *old, size_t size);
