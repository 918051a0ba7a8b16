/* receipts.c: say where a request was going and what became of it, and never what it held. */
#include "broker/pipeline/exchange.h"
#include "policy/intent.h"

static const char *describe_target(struct exchange *exchange)
{
	static const struct target unreadable = { .path = "" };

	if (!exchange->host.name[0])
		return NULL;

	struct intent intent = exchange_intent(exchange);

	if (!exchange->target.path)
		intent.target = &unreadable;
	return intent_format(&exchange->arena, &intent, exchange->decision.refused);
}

static const char *describe_allowed(struct exchange *exchange)
{
	const struct action *named = exchange->protocol.actions.items;
	struct strings others = { 0 };

	if (exchange_is_tcp(exchange))
		return "uninspected: the bytes of a tcp service pass unread";
	if (exchange->head->upgrade)
		return "opens a WebSocket";
	list_for_each (action, &exchange->protocol.actions)
		if (action != named && !action->possible)
			strings_add(&exchange->arena, &others,
				    action_format(&exchange->arena, action));
	if (!others.count)
		return NULL;
	return arena_printf(&exchange->arena, "and %zu more: %s", others.count,
			    strings_join(&exchange->arena, &others, ", "));
}

/* Fills in what every receipt of the exchange says, and asks the warden to write it. */
static int write_receipt(struct exchange *exchange, struct link_receipt *receipt)
{
	const struct service *service = exchange->decision.service;

	if (exchange->on_record)
		receipt->kind = LINK_KIND_RESPONSE;
	else
		receipt->kind = exchange_is_tcp(exchange) ? LINK_KIND_CONNECT : LINK_KIND_REQUEST;
	receipt->target = describe_target(exchange);
	receipt->rule = exchange->decision.rule;
	receipt->service = service ? service->name : NULL;
	if (service && exchange->decision.outcome == DECISION_ALLOWED)
		receipt->credential = service->credential_name;
	link_write_receipt(receipt, &exchange->receipt, &exchange->job);
	exchange->receipt_asked = true;
	return STEP_WAITING;
}

int receipt_for_request(struct exchange *exchange)
{
	if (!exchange->receipt_asked)
		return write_receipt(exchange, &(struct link_receipt){
						       .outcome = LINK_ALLOWED,
						       .sync = !exchange_is_read_only(exchange),
						       .reason = exchange->decision.reason,
						       .detail = describe_allowed(exchange),
					       });
	if (!exchange->receipt.done)
		return STEP_WAITING;
	exchange->receipt_asked = false;
	exchange->on_record = !exchange->receipt.error;
	if (exchange->on_record)
		return STEP_DONE;
	return exchange_refuse(
		exchange, 503, "no-receipt",
		"nothing was sent, because the request's receipt cannot be written: %s",
		strerror(exchange->receipt.error));
}

int receipt_for_refusal(struct exchange *exchange)
{
	const struct refusal *refusal = &exchange->refusal;

	/* A task that stops listening to an allowed request has done nothing worth a record. */
	if (exchange->on_record && strcmp(refusal->reason, "abandoned") == 0)
		return STEP_DONE;
	if (!exchange->receipt_asked)
		return write_receipt(exchange, &(struct link_receipt){
						       .outcome = refusal->outcome,
						       .reason = refusal->reason,
						       .detail = refusal->detail ? refusal->detail
										 : refusal->message,
					       });
	return exchange->receipt.done ? STEP_DONE : STEP_WAITING;
}
