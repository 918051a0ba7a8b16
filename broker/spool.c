#include "broker/spool.h"

#include <sys/param.h>

static size_t total_held;

void spool_init(struct spool *spool, struct stream *source)
{
	*spool = (struct spool){
		.source = source,
		.held = BUFFER_MAX(SPOOL_MAX_TOTAL_BYTES),
		/* What follows an upgrade is no body, and comes only after the answer. */
		.complete = source->in.head && source->in.head->upgrade,
	};
}

void spool_clear(struct spool *spool)
{
	total_held -= spool->held.len;
	buffer_clear(&spool->held);
}

static void ask_for_more(struct stream *source)
{
	source->body_wanted = true;
	job_wake(source->carrier);
}

/* Takes all that has arrived. False if there is no room for it. */
static bool hold(struct spool *spool)
{
	struct flow *in = &spool->source->in;
	size_t len = flow_len(in);

	if (len > SPOOL_MAX_TOTAL_BYTES - total_held)
		return false;
	if (len) {
		buffer_add(&spool->held, bytes_peek(in->body, len));
		evbuffer_drain(in->body, len);
		total_held += len;
	}
	if (len || !spool->source->body_wanted)
		ask_for_more(spool->source);
	return true;
}

int spool_fill(struct spool *spool, size_t bytes, struct error *err)
{
	if (spool->complete || spool->held.len > bytes)
		return STEP_DONE;
	if (spool->source->in.state == FLOW_CUT) {
		*err = spool->source->error;
		return -1;
	}
	if (!hold(spool))
		return error_set(err, ENOBUFS,
				 "the bodies that wait to be read fill the limit of %d MiB; send "
				 "fewer at once",
				 SPOOL_MAX_TOTAL_BYTES >> 20);
	spool->complete = spool->source->in.state == FLOW_ENDED;
	return spool->complete || spool->held.len > bytes ? STEP_DONE : STEP_WAITING;
}

bool spool_send(struct spool *spool, struct stream *sink)
{
	struct flow *in = &spool->source->in;

	/* A small body is kept, so that it can be sent again. */
	if (!spool->streamed && spool->held.len + flow_len(in) <= FLOW_WINDOW_BYTES)
		hold(spool);
	if (flow_is_full(&sink->out))
		return false;

	struct slice unsent = slice_from(buffer_slice(&spool->held), spool->sent);
	size_t moved = MIN(unsent.len, FLOW_WINDOW_BYTES);

	if (moved) {
		evbuffer_add(sink->out.body, unsent.ptr, moved);
		spool->sent += moved;
	} else if (flow_len(in)) {
		moved = bytes_move(sink->out.body, in->body, FLOW_WINDOW_BYTES);
		spool->streamed = true;
		ask_for_more(spool->source);
	}
	if (spool->sent == spool->held.len && flow_is_done(in))
		stream_send_end(sink, NULL);
	if (moved)
		job_wake(sink->carrier);
	return moved > 0;
}

bool spool_rewind(struct spool *spool)
{
	spool->sent = 0;
	return !spool->streamed;
}
