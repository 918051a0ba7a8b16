#include "broker/credential/scrubber.h"

#include <sys/param.h>

struct scrubber scrubber_new(const struct needles *needles)
{
	return (struct scrubber){ .needles = needles, .window = BUFFER_MAX(SIZE_MAX / 4) };
}

void scrubber_clear(struct scrubber *scrubber)
{
	buffer_clear(&scrubber->window);
}

static void settle(struct scrubber *scrubber, bool is_whole)
{
	struct buffer *window = &scrubber->window;

	if (scrubber->settled < window->len)
		scrubber->settled +=
			needles_mask(scrubber->needles, &window->bytes[scrubber->settled],
				     window->len - scrubber->settled, is_whole);
}

void scrubber_add(struct scrubber *scrubber, struct slice piece)
{
	buffer_add(&scrubber->window, piece);
	settle(scrubber, false);
}

static size_t releasable(const struct scrubber *scrubber, enum release how)
{
	size_t len = scrubber->window.len;

	if (how == RELEASE_STEADY)
		return len - MIN(len, scrubber->needles->span);
	if (how == RELEASE_SHORT_START && len - scrubber->settled <= SCRUBBER_SHORT_START_BYTES)
		return len;
	return scrubber->settled;
}

void scrubber_release(struct scrubber *scrubber, enum release how, struct evbuffer *out)
{
	if (how == RELEASE_ALL)
		settle(scrubber, true);

	size_t end = releasable(scrubber, how);

	if (end > scrubber->released) {
		evbuffer_add(out, &scrubber->window.bytes[scrubber->released],
			     end - scrubber->released);
		scrubber->released = end;
	}

	size_t done = MIN(scrubber->settled, scrubber->released);

	buffer_drop(&scrubber->window, done);
	scrubber->settled -= done;
	scrubber->released -= done;
}

size_t scrubber_held(const struct scrubber *scrubber)
{
	return scrubber->window.len - scrubber->released;
}
