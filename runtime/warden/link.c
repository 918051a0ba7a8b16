/* link.c: the broker's messages. It parses hostile bytes, so none of them is trusted. */
#include "runtime/warden/state.h"

static const char *const kind_names[LINK_KINDS] = {
	[LINK_KIND_REQUEST] = "request",
	[LINK_KIND_RESPONSE] = "response",
	[LINK_KIND_DNS] = "dns",
	[LINK_KIND_CONNECT] = "connect",
};

static const char *const outcome_names[LINK_OUTCOMES] = {
	[LINK_ALLOWED] = "allowed",
	[LINK_DENIED] = "denied",
	[LINK_BLOCKED] = "blocked",
};

#define IS_TERMINATED(member) (memchr(member, '\0', sizeof(member)) != NULL)

static bool is_well_formed(const struct link_request *request)
{
	return request->kind < LINK_KINDS && request->outcome < LINK_OUTCOMES &&
	       request->sync <= 1 && IS_TERMINATED(request->reason) &&
	       IS_TERMINATED(request->service) && IS_TERMINATED(request->credential) &&
	       IS_TERMINATED(request->rule) && IS_TERMINATED(request->target) &&
	       IS_TERMINATED(request->detail);
}

static const char *unless_empty(const char *text)
{
	return text[0] ? text : NULL;
}

static struct link_reply write_receipt(const struct warden *warden,
				       const struct link_request *request)
{
	struct receipt receipt = {
		.kind = kind_names[request->kind],
		.outcome = outcome_names[request->outcome],
		.reason = unless_empty(request->reason),
		.detail = unless_empty(request->detail),
		.target = unless_empty(request->target),
		.service = unless_empty(request->service),
		.credential = unless_empty(request->credential),
		.rule = unless_empty(request->rule),
	};
	struct link_reply reply = { 0 };
	struct error err;

	if (ledger_writer_add(warden->ledger, &receipt, &reply.seq, &err) < 0)
		reply.error = err.code ?: EIO;
	return reply;
}

/* False if the broker is to be dismissed. */
static bool serve(struct warden *warden, const struct link_request *request,
		  struct pending_reply *pending)
{
	*pending = (struct pending_reply){ .fd = -1 };
	if (!is_well_formed(request))
		return false;
	switch (request->type) {
	case LINK_RECEIPT:
		pending->reply = write_receipt(warden, request);
		return true;
	case LINK_SECRET:
		if (request->secret >= warden->planned->secrets.count)
			return false;
		pending->fd = secret_fetch(warden, request->secret);
		pending->reply.error = pending->fd < 0 ? errno : 0;
		return true;
	case LINK_FAILURE:
		warden->broker.gave_up = true;
		warden_record(warden, &(struct receipt){ .kind = "broker",
							 .outcome = "denied",
							 .reason = "broker-failed",
							 .detail = request->detail });
		return false;
	default:
		return false;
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
		ssize_t len =
			packet_receive(broker->link.fd, &request, sizeof(request), NULL, NULL);

		if (len < 0 && errno == EAGAIN)
			break;
		if (len != sizeof(request) ||
		    !serve(warden, &request, &broker->replies[broker->reply_count]))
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
	for (; broker->replies_sent < broker->reply_count; broker->replies_sent++) {
		struct pending_reply *pending = &broker->replies[broker->replies_sent];
		struct packet_fds fds = { { pending->fd },
					  pending->fd >= 0 && !pending->reply.error };

		if (packet_send(broker->link.fd, &pending->reply, sizeof(pending->reply), &fds) < 0)
			return errno == EAGAIN;
		close_fd(&pending->fd);
	}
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
