#include "hooks/webhook.h"

#include <fcntl.h>

#include "keeper/errand.h"
#include "lib/json_writer.h"

enum {
	POLICY_MAX_BYTES = 1024 * 1024
};

/* One service, which is the hook. A URL may hold a token on purpose, so nothing is inspected. The
 * waiver counts only on a kernel without Landlock, where the task's policy had one. */
static void write_policy(const struct event_hook *hook, struct buffer *out)
{
	static const char *const shared_keys[] = { "address", "networks", "ca", "credential" };

	buffer_add_text(out, "{\"version\":1,\"inspect\":\"off\","
			     "\"sandbox\":{\"waive\":[\"landlock\"]},\"services\":{\"webhook\":{"
			     "\"allow\":[\"POST /**\"],\"encoded-slash\":\"allow\"");
	json_put_text(out, "host", host_format(&hook->url.host).text);
	json_put_text(out, "scheme", hook->url.scheme == SCHEME_HTTP ? "http" : "https");
	for (size_t i = 0; i < COUNT_OF(shared_keys); i++)
		if (node_get(hook->node, shared_keys[i]))
			json_put_node(out, shared_keys[i], node_get(hook->node, shared_keys[i]));
	buffer_add_text(out, "}}}");
}

int webhook_post(const struct config *config, const struct event_hook *hook, int broker_fd,
		 struct slice json, struct error *err)
{
	auto_buffer struct buffer text = BUFFER_MAX(POLICY_MAX_BYTES);
	auto_errand struct errand errand = ERRAND_NONE;
	auto_arena struct arena arena = { 0 };
	const struct target *target = &hook->url.target;
	const char *request = arena_printf(
		&arena,
		"POST %s%s%s HTTP/1.1\r\nHost: %s\r\nUser-Agent: fortrun/" PACKAGE_VERSION
		"\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n%.*s",
		target->path, target->query ? "?" : "", target->query ?: "",
		host_format(&hook->url.host).text, json.len, SLICE_ARGS(json));
	struct policy policy;

	write_policy(hook, &text);
	errand.executable_fd = fcntl(broker_fd, F_DUPFD_CLOEXEC, 0);
	errand.timeout_ms = hook->timeout_ms;
	if (policy_parse(&arena, "event-hooks", "webhook", buffer_slice(&text), &policy, err) < 0 ||
	    errand_prepare(&errand, &arena, config, &policy, "", slice_of(request), err) < 0)
		return -1;
	errand_send(&errand);
	if (errand.state != HOLD_SENT)
		return error_set(err, EIO, "%s", errand.note ?: "it was not sent");
	return errand.status / 100 == 2 ? 0
					: error_set(err, EIO, "the server said %u", errand.status);
}
