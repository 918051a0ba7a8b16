/* inspect_messages.c: pass a two-way stream to its service one whole, inspected message at a time.
 *
 * A message is scanned behind the end of those before it, so that splitting a secret is no use. */
#include <sys/param.h>

#include "broker/inspect/messages.h"
#include "broker/pipeline/exchange.h"

enum {
	TAIL_BYTES = 2048,
	MAX_TOTAL_BYTES = 32 * 1024 * 1024, /* on the wire, of all streams together */
};

struct gate {
	struct stream *inlet; /* the spool fills its "out" */
	struct buffer wire;   /* starts with the present message */
	struct message_reader reader;
	size_t sent; /* of that message */
	enum {
		GATE_READING,
		GATE_EXAMINING,
		GATE_SENDING,
	} state;
	struct examination examination;
	struct buffer tail;
};

static size_t total_bytes;

static struct gate *gate_new(const struct exchange *exchange)
{
	struct gate *gate = xcalloc(1, sizeof(*gate));

	gate->inlet = stream_new();
	gate->wire = BUFFER_MAX(MAX_TOTAL_BYTES);
	gate->tail = BUFFER_MAX(2 * TAIL_BYTES);
	gate->reader.kind = exchange->head->upgrade ? FRAMED_AS_WEBSOCKET : FRAMED_AS_GRPC;
	message_reader_reset(&gate->reader);
	return gate;
}

void gate_free(struct gate **gate)
{
	auto_free struct gate *old = take_ptr(gate);

	if (!old)
		return;
	examination_clear(&old->examination);
	total_bytes -= old->wire.len;
	stream_close(&old->inlet);
	buffer_clear(&old->wire);
	buffer_clear(&old->tail);
	message_reader_reset(&old->reader);
}

/* Each of the three states returns whether it got any further, or -1. */
static int read_message(struct exchange *exchange, struct gate *gate)
{
	struct flow *in = &gate->inlet->out;
	struct error err;
	int whole = message_read(&gate->reader, buffer_slice(&gate->wire), &err);

	if (whole < 0)
		return exchange_refuse_input(exchange, &err);
	if (whole) {
		gate->examination = (struct examination){
			.scan = exchange->inspection.body.scan,
			.bytes = { gate->reader.payload.bytes, gate->reader.payload.len },
		};
		gate->state = GATE_EXAMINING;
		return true;
	}
	if (spool_send(&exchange->body, gate->inlet)) {
		total_bytes += flow_len(in);
		error_format(&err, ENOBUFS,
			     "the messages that wait to be inspected fill the limit");
		buffer_add(&gate->wire, bytes_peek(in->body, SIZE_MAX));
		total_bytes -= gate->wire.full ? flow_len(in) : 0;
		evbuffer_drain(in->body, SIZE_MAX);
		return gate->wire.full || total_bytes > MAX_TOTAL_BYTES
			       ? exchange_refuse_input(exchange, &err)
			       : true;
	}
	if (in->state == FLOW_ENDED && gate->wire.len) {
		error_format(&err, EBADMSG, "its stream ends within a message");
		return exchange_refuse_input(exchange, &err);
	}
	if (in->state == FLOW_ENDED)
		stream_send_end(exchange->service, NULL);
	return false;
}

static int scan_seam(struct gate *gate, struct error *err)
{
	struct slice payload = buffer_slice(&gate->reader.payload);
	struct scan *scan = &gate->examination.scan;
	struct buffer *tail = &gate->tail;
	bool is_first = !tail->len;

	buffer_add(tail, slice_head(payload, TAIL_BYTES));
	scan->brief = false;
	scan->cancelled = false;
	if (!is_first && scan_bytes(examination_scanner(), scan, buffer_slice(tail), err) < 0)
		return -1;
	if (payload.len > TAIL_BYTES) {
		buffer_reset(tail);
		buffer_add(tail, slice_from(payload, payload.len - TAIL_BYTES));
	}
	buffer_drop(tail, tail->len - MIN(tail->len, TAIL_BYTES));
	return 0;
}

static int examine_message(struct exchange *exchange, struct gate *gate)
{
	struct error err;
	int step = examination_run(&gate->examination, &exchange->job, &err);

	exchange_note_progress(exchange);
	if (step == STEP_WAITING)
		return false;
	if (step < 0 || scan_seam(gate, &err) < 0)
		return verdict_refuse_unread(exchange, &err);
	if (verdict_apply(exchange, &gate->examination.scan, "a message", 0) < 0)
		return -1;
	/* A stream may last for days, so what has been flagged once is not looked for again. */
	exchange->inspection.body.scan.classes &= ~scan_found(&gate->examination.scan);
	gate->state = GATE_SENDING;
	return true;
}

static int send_message(struct exchange *exchange, struct gate *gate)
{
	struct slice message = slice_head(buffer_slice(&gate->wire), gate->reader.read);
	struct slice piece = slice_head(slice_from(message, gate->sent), FLOW_WINDOW_BYTES);

	if (flow_is_full(&exchange->service->out))
		return false;
	evbuffer_add(exchange->service->out.body, piece.ptr, piece.len);
	job_wake(exchange->service->carrier);
	gate->sent += piece.len;
	if (gate->sent < message.len)
		return true;
	total_bytes -= message.len;
	buffer_drop(&gate->wire, message.len);
	if (!gate->wire.len)
		buffer_clear(&gate->wire);
	message_reader_reset(&gate->reader);
	gate->sent = 0;
	gate->state = GATE_READING;
	return true;
}

int gate_send(struct exchange *exchange)
{
	static int (*const states[])(struct exchange *, struct gate *) = {
		[GATE_READING] = read_message,
		[GATE_EXAMINING] = examine_message,
		[GATE_SENDING] = send_message,
	};

	if (!exchange->inspection.gate)
		exchange->inspection.gate = gate_new(exchange);
	return states[exchange->inspection.gate->state](exchange, exchange->inspection.gate);
}
