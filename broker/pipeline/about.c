/* about.c: the host "fort", where a task can read what it may do. It learns no address, file or
 * credential's name. */
#include "broker/pipeline/exchange.h"
#include "lib/json_writer.h"

static void put_rules(struct buffer *out, const char *key, const struct service *service,
		      enum effect effect)
{
	json_open_list(out, key);
	list_for_each (rule, &service->rules)
		if (rule->effect == effect)
			json_put_text(out, NULL, rule->text);
	json_close_list(out);
}

static void put_service(struct buffer *out, const struct service *service)
{
	static const char *const schemes[] = {
		[SCHEME_HTTPS] = "https",
		[SCHEME_HTTP] = "http",
		[SCHEME_TCP] = "tcp",
	};

	json_open_map(out, NULL);
	json_put_text(out, "name", service->name);
	json_put_text(out, "host", host_format(&service->endpoint.host).text);
	json_put_text(out, "scheme", schemes[service->endpoint.scheme]);
	json_put_bool(out, "credential", service->credential != NULL);
	put_rules(out, "allow", service, EFFECT_ALLOW);
	put_rules(out, "hold", service, EFFECT_HOLD);
	put_rules(out, "deny", service, EFFECT_DENY);
	json_close_map(out);
}

int about_answer(struct exchange *exchange)
{
	const struct policy *policy = &exchange->brief->policy;
	auto_buffer struct buffer body = BUFFER_MAX(BRIEF_MAX_BYTES);
	struct http_head head = { .status = 200 };
	struct error err;

	if (strcmp(exchange->host.name, BROKER_HOST) != 0 || exchange_is_tcp(exchange))
		return STEP_DONE;

	struct slice id = slice_of(exchange->target.path);

	if (slice_strip_prefix(&id, "/holds/") && hold_is_id(id) &&
	    http_method_is_safe(exchange->head))
		return hold_status_answer(exchange, id.ptr);
	if (strcmp(exchange->target.path, "/") != 0 || !http_method_is_safe(exchange->head))
		return exchange_refuse(
			exchange, 404, "not-found",
			"the broker has no such page; GET http://fort/ says what this "
			"task may do");
	json_open_map(&body, NULL);
	json_put_text(&body, "task", exchange->brief->task);
	json_put_text(&body, "policy", policy->name);
	json_open_list(&body, "services");
	list_for_each (service, &policy->services)
		put_service(&body, service);
	json_close_list(&body);
	json_close_map(&body);
	buffer_add_byte(&body, '\n');
	if (buffer_check(&body, "the policy's description", &err) < 0)
		return exchange_refuse_input(exchange, &err);
	http_fields_add(&exchange->arena, &head.fields, "Content-Type", "application/json");
	answer_send(exchange, &head, buffer_slice(&body));
	return STEP_ANSWERED;
}
