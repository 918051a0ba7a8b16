#include "lib/path.h"

#include "lib/slice.h"

char *path_clean(struct arena *arena, const char *path)
{
	struct slice rest = slice_of(path);
	struct slice part;
	char *clean = arena_alloc(arena, rest.len + 2);
	size_t len = 0;

	while (slice_next(&rest, '/', &part)) {
		if (slice_is(part, "..")) {
			while (len && clean[--len] != '/')
				;
		} else if (part.len && !slice_is(part, ".")) {
			clean[len++] = '/';
			memcpy(clean + len, part.ptr, part.len);
			len += part.len;
		}
	}
	if (!len)
		clean[len++] = '/';
	clean[len] = '\0';
	return clean;
}

bool path_is_within(const char *path, const char *folder)
{
	struct slice rest = slice_of(path);

	return strcmp(folder, "/") == 0 ||
	       (slice_strip_prefix(&rest, folder) && (!rest.len || rest.ptr[0] == '/'));
}
