/* relay.h: copy one stream of a process, without ever blocking or looking at the bytes. */
#pragma once

#include "lib/buffer.h"
#include "shim/loop.h"

/* A zeroed relay is closed. */
struct relay {
	bool is_open, is_ending;
	int from, to;
	struct buffer unsent; /* while there is any, nothing more is read */
	struct watch watch;
};

/* Takes both descriptors, and closes them at the source's end. If either is -1, that is now. */
void relay_open(struct relay *relay, int from, int to);
/* Closes once what is there now has been copied, though someone may still hold the source open. */
void relay_end(struct relay *relay);
void relay_close(struct relay *relay);
