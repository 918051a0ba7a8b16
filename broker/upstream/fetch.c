#include "broker/upstream/fetch.h"

#include "broker/upstream/pool.h"
#include "lib/buffer.h"

struct fetch {
	struct job job;
	struct job *waiter;
	struct stream *stream; /* NULL once it has finished */
	struct arena arena;
	struct http_head *head;
	struct buffer body;
	struct error failure;
};

static int collect(struct fetch *fetch, struct error *err)
{
	struct flow *in = &fetch->stream->in;

	if (flow_len(in)) {
		buffer_add(&fetch->body, bytes_peek(in->body, SIZE_MAX));
		evbuffer_drain(in->body, SIZE_MAX);
		job_wake(fetch->stream->carrier);
	}
	if (fetch->body.full)
		return error_set(err, EMSGSIZE, "its answer is longer than %d bytes",
				 FETCH_MAX_BODY_BYTES);
	if (in->state == FLOW_CUT) {
		*err = fetch->stream->error;
		return -1;
	}
	if (in->state == FLOW_ENDED) {
		fetch->head = http_head_copy(&fetch->arena, in->head);
		return STEP_DONE;
	}
	if (job_is_late(&fetch->job))
		return error_set(err, ETIMEDOUT, "no answer within %d s", FETCH_TIMEOUT_MS / 1000);
	return STEP_WAITING;
}

static void run(void *subject)
{
	struct fetch *fetch = subject;

	if (collect(fetch, &fetch->failure) == STEP_WAITING)
		return;
	stream_close(&fetch->stream);
	job_clear(&fetch->job);
	job_wake(fetch->waiter);
}

struct fetch *fetch_new(const struct endpoint *endpoint, const struct http_head *request,
			struct slice body, struct job *job)
{
	struct fetch *fetch = xcalloc(1, sizeof(*fetch));
	struct route route = { endpoint, endpoint->host };
	struct http_head head = *request;

	fetch->waiter = job;
	fetch->body = BUFFER_MAX(FETCH_MAX_BODY_BYTES);
	job_init(&fetch->job, run, fetch);
	job_set_timeout(&fetch->job, FETCH_TIMEOUT_MS);
	pool_address(&fetch->arena, &route, &head);
	head.has_length = body.len > 0;
	head.length = body.len;
	fetch->stream = pool_send(&route, &head, POOL_NEW, &fetch->job);
	if (body.len)
		evbuffer_add(fetch->stream->out.body, body.ptr, body.len);
	stream_send_end(fetch->stream, NULL);
	return fetch;
}

int fetch_finish(struct fetch *fetch, struct fetch_answer *answer, struct error *err)
{
	if (fetch->stream)
		return STEP_WAITING;
	if (!fetch->head) {
		*err = fetch->failure;
		return -1;
	}
	*answer = (struct fetch_answer){ fetch->head, buffer_slice(&fetch->body) };
	return STEP_DONE;
}

void fetch_free(struct fetch *fetch)
{
	if (!fetch)
		return;
	stream_close(&fetch->stream);
	job_clear(&fetch->job);
	if (fetch->body.bytes)
		explicit_bzero(fetch->body.bytes, fetch->body.len);
	buffer_clear(&fetch->body);
	arena_clear(&fetch->arena);
	free(fetch);
}
