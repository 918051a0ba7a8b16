/* link.c: answer the broker's messages, in batches and without ever blocking on it. */
#include "runtime/warden/state.h"

static struct link_reply write_receipt(const struct warden *warden,
				       const struct link_request *request)
{
	struct receipt receipt = keeper_receipt(request);
	struct link_reply reply = { 0 };
	struct error err;

	if (ledger_writer_add(warden->ledger, &receipt, &reply.seq, &err) < 0)
		reply.error = err.code ?: EIO;
	return reply;
}

/* False if the broker is to be dismissed. */
static bool serve(struct warden *warden, const struct link_request *request, int file_fd,
		  struct keeper_reply *pending)
{
	*pending = (struct keeper_reply){ .fd = -1 };
	switch (request->type) {
	case LINK_RECEIPT:
		pending->reply = write_receipt(warden, request);
		return true;
	case LINK_HOLD:
	case LINK_HOLD_STATUS:
		*pending = holds_serve(warden, request, file_fd);
		return true;
	case LINK_FAILURE:
		warden->broker.gave_up = true;
		warden_record(warden, &(struct receipt){ .kind = "broker",
							 .outcome = "denied",
							 .reason = "broker-failed",
							 .detail = request->detail });
		return false;
	default:
		return keeper_serve(&warden->broker.keeper, request, pending);
	}
}

/* Takes all that is waiting, so that one sync covers many receipts. */
static bool read_batch(struct warden *warden)
{
	struct broker *broker = &warden->broker;
	struct link_request request;
	struct error err;
	bool sync = false;

	while (broker->reply_count < LINK_BATCH) {
		auto_close int file_fd = -1;
		int received = keeper_receive(broker->link.fd, &request, &file_fd);

		if (!received)
			break;
		if (received < 0 ||
		    !serve(warden, &request, file_fd, &broker->replies[broker->reply_count]))
			return false;
		broker->reply_count++;
		sync |= request.sync;
	}
	if (sync && ledger_writer_sync(warden->ledger, &err) < 0)
		for (size_t i = 0; i < broker->reply_count; i++)
			broker->replies[i].reply.error = err.code ?: EIO;
	return true;
}

static bool send_replies(struct broker *broker)
{
	for (; broker->replies_sent < broker->reply_count; broker->replies_sent++)
		if (keeper_send(broker->link.fd, &broker->replies[broker->replies_sent]) < 0)
			return errno == EAGAIN;
	broker->reply_count = broker->replies_sent = 0;
	return true;
}

/* A broker that does not read its replies is not listened to until it does. */
void link_serve(struct warden *warden, struct source *source,
		__attribute__((unused)) uint32_t events)
{
	struct broker *broker = &warden->broker;
	bool was_blocked = broker->reply_count;
	struct error ignored;

	if ((!was_blocked && !read_batch(warden)) || !send_replies(broker) ||
	    (was_blocked != (broker->reply_count > 0) &&
	     loop_watch(warden, source, was_blocked ? EPOLLIN : EPOLLOUT, &ignored) < 0))
		broker_dismiss(warden);
}

void link_close(struct warden *warden)
{
	struct broker *broker = &warden->broker;

	while (broker->reply_count)
		close_fd(&broker->replies[--broker->reply_count].fd);
	broker->replies_sent = 0;
	loop_ignore(warden, &broker->link);
	close_fd(&broker->link.fd);
}
