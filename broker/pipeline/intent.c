/* intent.c: let a protocol say what a request does, and fetch as much body as it needs for that. */
#include "broker/pipeline/exchange.h"

static int refuse_unread(struct exchange *exchange, const struct error *cause)
{
	bool too_large = cause->code == EFBIG;

	exchange->protocol.actions.count = 0;
	return exchange_refuse(
		exchange, too_large ? 413 : 403, too_large ? "too-large" : "unreadable",
		"this %s request cannot be judged: %s", exchange->reader->name, cause->text);
}

static int read_once(struct exchange *exchange)
{
	struct protocol_request *request = &exchange->protocol;
	struct error err;
	int result = exchange->reader->read(request, &err);

	if (result == PROTOCOL_NEEDS_BODY && request->body_complete)
		result = error_set(&err, EBADMSG, "its body ends too soon");
	if (result == PROTOCOL_NEEDS_BODY &&
	    (request->wanted_bytes > SPOOL_MAX_BYTES || request->wanted_bytes < request->body.len))
		result = error_set(&err, EFBIG,
				   "more of its body would have to be read than is allowed");
	return result < 0 ? refuse_unread(exchange, &err) : result;
}

static int offer(struct exchange *exchange)
{
	exchange->protocol = (struct protocol_request){
		.arena = &exchange->arena,
		.policy = &exchange->brief->policy,
		.host = &exchange->host,
		.target = &exchange->target,
		.head = exchange->head,
	};
	exchange->reader = protocol_find(&exchange->protocol);
	return exchange->reader ? read_once(exchange) : STEP_DONE;
}

int intent_name(struct exchange *exchange)
{
	struct protocol_request *request = &exchange->protocol;
	struct error err;

	if (exchange_is_tcp(exchange))
		return STEP_DONE;

	int result = exchange->reader ? PROTOCOL_NEEDS_BODY : offer(exchange);

	while (result == PROTOCOL_NEEDS_BODY) {
		if (flow_len(&exchange->task->in))
			exchange_note_progress(exchange);

		int step = spool_fill(&exchange->body, request->wanted_bytes, &err);

		request->body = buffer_slice(&exchange->body.held);
		request->body_complete = exchange->body.complete;
		if (step != STEP_DONE)
			return step < 0 ? exchange_refuse_input(exchange, &err) : step;
		result = read_once(exchange);
	}
	return result;
}
