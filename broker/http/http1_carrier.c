#include "broker/http/http1_carrier.h"

void http1_carrier_open_tunnel(struct http1_carrier *carrier, const struct http_head *request)
{
	carrier->reading = carrier->writing = (struct http1_body){ .framing = HTTP1_UNTIL_CLOSE };
	carrier->tunnel = true;
	carrier->websocket = request->upgrade != NULL;
	job_wake(carrier->wire->job);
}

void http1_carrier_read(struct http1_carrier *carrier)
{
	struct stream *stream = carrier->stream;
	struct wire *wire = carrier->wire;
	size_t before = evbuffer_get_length(wire->in);
	/* A WebSocket says by itself whether it ended well, so many skip TLS's close_notify. */
	bool closed = carrier->websocket ? wire->reading != WIRE_OPEN : wire->reading == WIRE_ENDED;
	struct error err;

	if (stream->in.state != FLOW_OPEN)
		return;
	if (http1_body_decode(&carrier->reading, wire->in, closed, &stream->arena, &stream->in,
			      &err) < 0) {
		stream_cut(stream, &err);
	} else if (wire->reading == WIRE_BROKEN && !flow_is_full(&stream->in)) {
		error_format(&err, EPIPE, "%s", wire->problem);
		stream_cut(stream, &err);
	}
	if (evbuffer_get_length(wire->in) != before || stream->in.state != FLOW_OPEN) {
		wire->moved = true;
		job_wake(stream->owner);
	}
}

int http1_carrier_write(struct http1_carrier *carrier, struct error *err)
{
	struct stream *stream = carrier->stream;
	size_t before = flow_len(&stream->out);
	int result = http1_body_encode(&carrier->writing, &stream->out, carrier->wire->out, err);

	if (flow_len(&stream->out) != before)
		job_wake(stream->owner);
	wire_send(carrier->wire);
	if (carrier->tunnel && carrier->writing.finished)
		wire_end(carrier->wire);
	return result;
}

bool http1_carrier_has_written(const struct http1_carrier *carrier)
{
	return carrier->writing.finished && wire_is_flushed(carrier->wire) &&
	       !(carrier->tunnel && carrier->wire->writing == WIRE_OPEN);
}
