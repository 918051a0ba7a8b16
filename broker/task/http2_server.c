/* http2_server.c: serve the task's HTTP/2 requests, many at once. */
#include "broker/http/http2.h"
#include "broker/task/door.h"

struct server {
	struct visitor *visitor;
	struct http2 *http2;
};

static void start_request(struct stream *stream, void *context)
{
	visitor_start_request(context, stream);
}

static int serve(struct server *server, struct error *err)
{
	struct visitor *visitor = server->visitor;

	if (http2_run(server->http2, err) < 0)
		return -1;
	if (!http2_is_idle(server->http2))
		return 0;
	visitor_rest(visitor);
	return visitor_check(visitor, err);
}

static void run(void *subject)
{
	struct server *server = subject;
	struct error err;

	if (serve(server, &err) == 0) {
		wire_wake_if_moved(server->visitor->wire);
		return;
	}
	http2_free(server->http2, &err);
	visitor_close(server->visitor);
	free(server);
}

void serve_http2(struct visitor *visitor)
{
	struct server *server = xcalloc(1, sizeof(*server));
	struct http2_handler handler = { pipeline_has_room, start_request, visitor };

	*server = (struct server){ visitor, http2_new(visitor->wire, &handler) };
	job_switch(&visitor->job, run, server);
}
