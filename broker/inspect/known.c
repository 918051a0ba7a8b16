#include "broker/inspect/known.h"

#include <stdatomic.h>

static struct arena arena;
static struct slice values[KNOWN_MAX_VALUES];
static atomic_size_t count;

void known_add(struct slice value)
{
	if (value.len < KNOWN_MIN_BYTES || count == KNOWN_MAX_VALUES)
		return;
	for (size_t i = 0; i < count; i++)
		if (slice_equal(values[i], value))
			return;
	values[count] = (struct slice){ arena_strndup(&arena, value.ptr, value.len), value.len };
	count++;
}

size_t known_count(void)
{
	return count;
}

struct slice known_value(size_t index)
{
	return values[index];
}
