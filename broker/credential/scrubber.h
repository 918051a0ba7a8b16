/* scrubber.h: mask secrets in a stream that arrives in pieces. The length never changes.
 *
 * The end of a piece may be the start of a secret, so some bytes are held back. While bytes keep
 * coming, that is a fixed number of them: a task that could see how many were held would learn,
 * a byte at a time, which of its guesses begin a secret. */
#pragma once

#include <event2/buffer.h>

#include "broker/credential/needles.h"
#include "lib/buffer.h"

struct scrubber {
	const struct needles *needles;
	struct buffer window;
	size_t settled, released; /* of the window */
};

enum release {
	RELEASE_STEADY,  /* more is coming */
	RELEASE_SETTLED, /* the stream has paused: all that cannot begin a secret */
	/* It has paused for long: also a start that is too short to matter. The rest of that secret
	 * is still masked if it follows. */
	RELEASE_SHORT_START,
	RELEASE_ALL, /* a message has ended, and no secret goes on into the next */
};

enum {
	SCRUBBER_SHORT_START_BYTES = 4
};

struct scrubber scrubber_new(const struct needles *needles);
void scrubber_clear(struct scrubber *scrubber);
/* Release after each piece: that is what bounds the memory. */
void scrubber_add(struct scrubber *scrubber, struct slice piece);
void scrubber_release(struct scrubber *scrubber, enum release how, struct evbuffer *out);
size_t scrubber_held(const struct scrubber *scrubber);
