#include "shim/relay.h"

#include <fcntl.h>
#include <sys/param.h>

enum {
	CHUNK_BYTES = 65536, /* a full pipe */
	CHUNKS_A_ROUND = 16,
};

/* False if the destination is gone. */
static bool pass_on(struct relay *relay, struct slice *bytes)
{
	ssize_t len = write(relay->to, bytes->ptr, bytes->len);

	*bytes = slice_from(*bytes, (size_t)MAX(len, 0));
	return len >= 0 || errno == EAGAIN;
}

static bool send_unsent(struct relay *relay)
{
	struct slice rest = buffer_slice(&relay->unsent);

	if (!rest.len)
		return true;
	if (!pass_on(relay, &rest))
		return false;
	if (rest.len)
		buffer_drop(&relay->unsent, relay->unsent.len - rest.len);
	else
		buffer_clear(&relay->unsent);
	return true;
}

/* False once there is nothing more to do. A terminal's end shows as EIO. */
static bool copy(struct relay *relay)
{
	static char chunk[CHUNK_BYTES]; /* not on the stack, which would touch every page of it */

	if (!send_unsent(relay))
		return false;
	for (int i = 0; i < CHUNKS_A_ROUND && !relay->unsent.len; i++) {
		ssize_t len = read(relay->from, chunk, sizeof(chunk));

		if (len <= 0)
			return len < 0 && errno == EAGAIN && !relay->is_ending;

		struct slice rest = { chunk, (size_t)len };

		if (!pass_on(relay, &rest))
			return false;
		if (rest.len)
			buffer_add(&relay->unsent, rest);
	}
	return true;
}

static void on_ready(void *owner)
{
	struct relay *relay = owner;

	if (!copy(relay)) {
		relay_close(relay);
		return;
	}

	/* One that is ending must not wait for its source, which may stay silent. */
	bool writes = relay->unsent.len || relay->is_ending;

	relay->watch.fd = writes ? relay->to : relay->from;
	relay->watch.events = writes ? POLLOUT : POLLIN;
}

void relay_open(struct relay *relay, int from, int to)
{
	*relay = (struct relay){ true, false, from, to, BUFFER_MAX(CHUNK_BYTES) };
	if (from < 0 || to < 0) {
		relay_close(relay);
		return;
	}
	fcntl(from, F_SETFL, fcntl(from, F_GETFL) | O_NONBLOCK);
	fcntl(to, F_SETFL, fcntl(to, F_GETFL) | O_NONBLOCK);
	watch_add(&relay->watch, from, POLLIN, on_ready, relay);
}

void relay_end(struct relay *relay)
{
	if (!relay->is_open || relay->is_ending)
		return;
	relay->is_ending = true;
	on_ready(relay);
}

void relay_close(struct relay *relay)
{
	if (!relay->is_open)
		return;
	watch_remove(&relay->watch);
	close_fd(&relay->from);
	close_fd(&relay->to);
	buffer_clear(&relay->unsent);
	relay->is_open = false;
}
