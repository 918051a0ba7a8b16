#include "broker/credential/lease.h"

#include <event2/event.h>
#include <sys/socket.h>

#include "lib/secret_file.h"

static void on_readable(evutil_socket_t fd, short what, void *job)
{
	(void)fd;
	(void)what;
	job_wake(job);
}

/* A step. Both of the lender's messages begin with a struct error. */
static int receive(struct lease *lease, struct link_secret *message, size_t *value_len,
		   struct error *err)
{
	ssize_t len = recv(lease->ticket.fd, message, sizeof(*message), MSG_DONTWAIT);

	if (len < 0 && errno == EAGAIN) {
		if (job_is_late(lease->ticket.job))
			return error_set(err, ETIMEDOUT, "the refresh token's file stayed locked");
		if (!lease->readable)
			lease->readable =
				loop_need(event_new(loop_base(), lease->ticket.fd, EV_READ,
						    on_readable, lease->ticket.job));
		event_add(lease->readable, NULL);
		return STEP_WAITING;
	}
	if (len < (ssize_t)sizeof(message->error))
		return error_set(err, EPIPE, "it is not kept in a file, or its lease ran out");
	if (message->error.code)
		return error_set(err, EIO, "%.*s", (int)sizeof(message->error.text) - 1,
				 message->error.text);
	*value_len = (size_t)len - sizeof(message->error);
	return STEP_DONE;
}

int lease_take(struct lease *lease, struct arena *arena, uint32_t index, struct job *job,
	       struct error *err)
{
	if (lease->value.ptr)
		return STEP_DONE;
	if (!lease->ticket.job) {
		link_ask_secret(index, &lease->ticket, job);
		job_set_timeout(job, 2 * SECRET_LEASE_MS);
	}
	if (!lease->ticket.done)
		return STEP_WAITING;
	if (lease->ticket.fd < 0)
		return error_set(err, EIO, "the warden did not read the refresh token: %s",
				 strerror(lease->ticket.error ?: EMFILE));

	auto_free struct link_secret *message = xcalloc(1, sizeof(*message));
	size_t len = 0;
	int step = receive(lease, message, &len, err);

	if (step == STEP_DONE)
		lease->value = (struct slice){ arena_strndup(arena, message->value, len), len };
	return step;
}

int lease_store(struct lease *lease, struct slice value, struct error *err)
{
	auto_free struct link_secret *message = xcalloc(1, sizeof(*message));
	size_t len;

	if (!lease->has_sent) {
		/* If the lender has gone, that shows as the end of the socket below. */
		send(lease->ticket.fd, value.ptr, value.len, MSG_DONTWAIT | MSG_NOSIGNAL);
		job_set_timeout(lease->ticket.job, SECRET_LEASE_MS);
		lease->has_sent = true;
	}
	return receive(lease, message, &len, err);
}

void lease_clear(struct lease *lease)
{
	if (lease->readable)
		event_free(lease->readable);
	if (lease->ticket.job)
		close_fd(&lease->ticket.fd);
	*lease = (struct lease){ 0 };
}
