#include "console/fortd/connection.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>

#include "broker/http/http1.h"
#include "console/routes.h"
#include "lib/child.h"
#include "lib/clock.h"
#include "lib/file.h"

enum {
	REQUEST_TIMEOUT_MS = 10 * 1000,
	FLUSH_BYTES = 64 * 1024,
};

struct answer {
	struct rows rows;
	int fd;
	struct buffer unsent;
	bool has_head;
};

static int flush(struct rows *rows, struct error *err)
{
	struct answer *answer = (struct answer *)rows;

	if (file_write_all(answer->fd, buffer_slice(&answer->unsent)) < 0)
		return error_errno(err, "answer the caller");
	buffer_reset(&answer->unsent);
	return 0;
}

static void add_line(struct answer *answer, const char *status, struct slice json)
{
	if (!answer->has_head)
		buffer_printf(&answer->unsent,
			      "HTTP/1.1 %s\r\nContent-Type: application/x-ndjson\r\n"
			      "X-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\n"
			      "Connection: close\r\n\r\n",
			      status);
	answer->has_head = true;
	buffer_add(&answer->unsent, json);
	buffer_add_byte(&answer->unsent, '\n');
}

static int add_row(struct rows *rows, struct slice json, struct error *err)
{
	struct answer *answer = (struct answer *)rows;

	add_line(answer, "200 OK", json);
	return answer->unsent.len < FLUSH_BYTES ? 0 : flush(rows, err);
}

static struct answer answer_new(int fd)
{
	return (struct answer){ { add_row, flush }, fd, BUFFER_MAX(2 * (size_t)ROW_MAX_BYTES) };
}

/* "failure" is NULL after a success. */
static void finish(struct answer *answer, const struct error *failure)
{
	static const struct choice statuses[] = {
		{ "200 OK", 0 },
		{ "400 Bad Request", EINVAL },
		{ "403 Forbidden", EPERM },
		{ "404 Not Found", ENOENT },
		{ "408 Request Timeout", ETIMEDOUT },
		{ "409 Conflict", EALREADY },
		{ "503 Service Unavailable", EBUSY },
		{ NULL },
	};
	auto_buffer struct buffer line = BUFFER_MAX(8 * sizeof(struct error));
	struct error ignored;

	json_open_map(&line, NULL);
	json_put_bool(&line, "ok", !failure);
	json_put_text(&line, "error", failure ? failure->text : NULL);
	json_close_map(&line);
	add_line(answer,
		 choice_name(statuses, failure ? failure->code ?: EIO : 0)
			 ?: "500 Internal Server Error",
		 buffer_slice(&line));
	flush(&answer->rows, &ignored);
	buffer_clear(&answer->unsent);
}

void connection_refuse(int fd, const struct error *why)
{
	struct answer answer = answer_new(fd);

	finish(&answer, why);
}

static int read_request(struct arena *arena, int fd, struct http1_head *request, struct error *err)
{
	uint64_t deadline_ms = clock_uptime_ms() + REQUEST_TIMEOUT_MS;
	char *bytes = arena_alloc(arena, HTTP_MAX_HEAD_BYTES);
	size_t head_len = 0;

	for (size_t len = 0; !head_len;) {
		uint64_t now_ms = clock_uptime_ms();

		if (now_ms >= deadline_ms || !sys_wait_readable(fd, (int)(deadline_ms - now_ms)))
			return error_set(err, ETIMEDOUT, "the request did not come in time");

		ssize_t more = read(fd, &bytes[len], HTTP_MAX_HEAD_BYTES - len);

		if (more <= 0)
			return error_set(err, EINVAL, "the request stops before its end");
		len += (size_t)more;
		if (http1_measure_head((struct slice){ bytes, len }, &head_len, err) < 0)
			return -1;
	}
	if (http1_parse_request(arena, (struct slice){ bytes, head_len }, request, err) < 0)
		return -1;
	if (!request->head.target || request->chunked || request->head.length)
		return error_set(err, EINVAL, "a request of the API has a path, and no body");
	return 0;
}

static int watched_fd;

// NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): a handler must keep errno
static void exit_if_deserted(__attribute__((unused)) int signal_number)
{
	struct pollfd watched = { .fd = watched_fd };
	int saved = errno;

	if (poll(&watched, 1, 0) > 0)
		_exit(EXIT_SUCCESS);
	errno = saved;
}
// NOLINTEND(bugprone-signal-handler,cert-sig30-c)

/* A review is carried through though its caller leaves or fortd is stopped. A reading, which may
 * follow the receipts for ever, ends with either. */
static void choose_lifetime(int fd, const struct http_head *request)
{
	if (!http_method_is_safe(request)) {
		signal(SIGTERM, SIG_IGN);
		return;
	}
	watched_fd = fd;
	signal(SIGIO, exit_if_deserted);
	if (fcntl(fd, F_SETOWN, getpid()) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0)
		exit_if_deserted(SIGIO);
}

void connection_serve(int fd, const struct config *config)
{
	auto_arena struct arena arena = { 0 };
	struct answer answer = answer_new(fd);
	struct http1_head request;
	struct caller caller;
	struct error err;
	int result = caller_of_socket(&arena, fd, &caller, &err);

	if (result == 0 && read_request(&arena, fd, &request, &err) < 0) {
		err.code = err.code == ETIMEDOUT ? ETIMEDOUT : EINVAL;
		result = -1;
	}
	if (result == 0) {
		choose_lifetime(fd, &request.head);
		result = routes_serve(config, &caller, request.head.method, request.head.target,
				      &answer.rows, &err);
	}
	finish(&answer, result < 0 ? &err : NULL);
}
