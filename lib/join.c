#include "lib/join.h"

struct slice slices_join(struct arena *arena, const struct slice *parts, size_t count)
{
	size_t len = 0;

	for (size_t i = 0; i < count; i++)
		len += parts[i].len;

	char *bytes = arena_alloc(arena, len + 1), *end = bytes;

	for (size_t i = 0; i < count; i++)
		if (parts[i].len)
			end = mempcpy(end, parts[i].ptr, parts[i].len);
	return (struct slice){ bytes, len };
}
