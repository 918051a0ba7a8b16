#include "keeper/link.h"

#include "keeper/scratch.h"
#include "keeper/secret.h"
#include "lib/packet.h"

enum {
	MAX_SECRET_READERS = 32
};

static const char *const kind_names[LINK_KINDS] = {
	[LINK_KIND_REQUEST] = "request", [LINK_KIND_RESPONSE] = "response", [LINK_KIND_DNS] = "dns",
	[LINK_KIND_CONNECT] = "connect", [LINK_KIND_FINDING] = "finding",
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
	       IS_TERMINATED(request->detail) && IS_TERMINATED(request->hold) &&
	       request->status < 1000;
}

static const char *unless_empty(const char *text)
{
	return text[0] ? text : NULL;
}

int keeper_receive(int link_fd, struct link_request *request, int *file_fd)
{
	struct packet_fds fds = { 0 };
	ssize_t len = packet_receive(link_fd, request, sizeof(*request), &fds, NULL);

	if (len < 0 && errno == EAGAIN)
		return 0;
	if (len != sizeof(*request) || fds.count > 1 || !is_well_formed(request)) {
		packet_fds_close(&fds);
		return -1;
	}
	*file_fd = fds.count ? fds.fds[0] : -1;
	return 1;
}

struct receipt keeper_receipt(const struct link_request *request)
{
	return (struct receipt){
		.kind = kind_names[request->kind],
		.outcome = outcome_names[request->outcome],
		.reason = unless_empty(request->reason),
		.detail = unless_empty(request->detail),
		.target = unless_empty(request->target),
		.service = unless_empty(request->service),
		.credential = unless_empty(request->credential),
		.rule = unless_empty(request->rule),
	};
}

static bool serve_secret(struct keeper *keeper, uint32_t index, struct keeper_reply *reply)
{
	if (index >= keeper->secrets->count)
		return false;
	errno = EAGAIN;
	if (keeper->secret_readers < MAX_SECRET_READERS)
		reply->fd = secret_fetch(&keeper->secrets->items[index]);
	if (reply->fd < 0)
		reply->reply.error = errno;
	else
		keeper->secret_readers++;
	return true;
}

bool keeper_serve(struct keeper *keeper, const struct link_request *request,
		  struct keeper_reply *reply)
{
	switch (request->type) {
	case LINK_SECRET:
		return serve_secret(keeper, request->secret, reply);
	case LINK_SCRATCH:
		reply->fd = scratch_file_open(keeper->data_dir);
		reply->reply.error = reply->fd < 0 ? errno : 0;
		return true;
	default:
		return false;
	}
}

int keeper_send(int link_fd, struct keeper_reply *reply)
{
	struct packet_fds fds = { { reply->fd }, reply->fd >= 0 && !reply->reply.error };

	if (packet_send(link_fd, &reply->reply, sizeof(reply->reply), &fds) < 0)
		return -1;
	close_fd(&reply->fd);
	return 0;
}
