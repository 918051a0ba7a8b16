#include "broker/spool.h"

static size_t total_held;

void spool_init(struct spool *spool, struct stream *source)
{
	*spool = (struct spool){ .source = source, .held = BUFFER_MAX(SPOOL_MAX_TOTAL_BYTES) };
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

int spool_fill(struct spool *spool, size_t bytes, struct error *err)
{
	struct flow *in = &spool->source->in;
	size_t len = flow_len(in);

	if (spool->complete || spool->held.len > bytes)
		return STEP_DONE;
	if (in->state == FLOW_CUT) {
		*err = spool->source->error;
		return -1;
	}
	if (len > SPOOL_MAX_TOTAL_BYTES - total_held)
		return error_set(err, ENOBUFS,
				 "the bodies that wait to be read fill the limit of %d MiB; send "
				 "fewer at once",
				 SPOOL_MAX_TOTAL_BYTES >> 20);
	buffer_add(&spool->held, (struct slice){ (char *)evbuffer_pullup(in->body, -1), len });
	evbuffer_drain(in->body, len);
	total_held += len;
	if (len || !spool->source->body_wanted)
		ask_for_more(spool->source);
	spool->complete = in->state == FLOW_ENDED;
	return spool->complete || spool->held.len > bytes ? STEP_DONE : STEP_WAITING;
}

bool spool_send(struct spool *spool, struct stream *sink)
{
	struct flow *in = &spool->source->in;
	struct slice unsent = slice_from(buffer_slice(&spool->held), spool->sent);
	struct slice piece = slice_head(unsent, FLOW_WINDOW_BYTES);
	size_t before = flow_len(&sink->out);

	if (!spool->source->body_wanted)
		ask_for_more(spool->source);
	if (flow_is_full(&sink->out))
		return false;
	if (piece.len)
		evbuffer_add(sink->out.body, piece.ptr, piece.len);
	spool->sent += piece.len;
	if (piece.len == unsent.len && flow_len(in)) {
		evbuffer_add_buffer(sink->out.body, in->body);
		spool->streamed = true;
		ask_for_more(spool->source);
	}
	if (piece.len == unsent.len && flow_is_done(in))
		stream_send_end(sink, NULL);
	if (flow_len(&sink->out) == before)
		return false;
	job_wake(sink->carrier);
	return true;
}

bool spool_rewind(struct spool *spool)
{
	spool->sent = 0;
	return !spool->streamed;
}
