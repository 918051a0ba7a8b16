#include "broker/task/visitor.h"

#include <arpa/inet.h>
#include <event2/event.h>

enum {
	/* Room for newcomers while those that they displace are told why. */
	LEAVING_ALLOWANCE = 32,
	RETRY_ACCEPT_MS = 10,
	LINGER_MS = 30 * 1000,
};

struct listener {
	struct job job;
	struct event *readable;
	int fd;
	void (*welcome)(struct visitor *visitor);
};

static TAILQ_HEAD(, visitor) idlers = TAILQ_HEAD_INITIALIZER(idlers);
static size_t max_visitors, visitor_count, evicted_count;

void visitors_init(size_t max_connections)
{
	max_visitors = max_connections;
}

static void set_idle(struct visitor *visitor, bool idle)
{
	if (visitor->idle && !idle)
		TAILQ_REMOVE(&idlers, visitor, next_idle);
	if (!visitor->idle && idle)
		TAILQ_INSERT_TAIL(&idlers, visitor, next_idle);
	visitor->idle = idle;
}

void visitor_start_request(struct visitor *visitor, struct stream *stream)
{
	if (visitor->evicted && stream->in.head) { /* just in time: another will go instead */
		visitor->evicted = false;
		evicted_count--;
	}
	set_idle(visitor, false);
	job_set_timeout(&visitor->job, 0);
	pipeline_start(stream, &visitor->arrival);
}

void visitor_rest(struct visitor *visitor)
{
	if (!visitor->idle)
		job_set_timeout(&visitor->job, VISITOR_KEEP_ALIVE_MS);
	set_idle(visitor, true);
}

int visitor_check(const struct visitor *visitor, struct error *err)
{
	if (visitor->evicted)
		return error_set(err, ENOBUFS,
				 "the broker keeps at most %zu connections, and this one was idle "
				 "longest; open fewer",
				 max_visitors);
	if (job_is_late(&visitor->job))
		return error_set(err, ETIMEDOUT, "its head did not arrive within %d s",
				 VISITOR_GREETING_MS / 1000);
	return 0;
}

static void make_room(void)
{
	struct visitor *visitor;

	TAILQ_FOREACH (visitor, &idlers, next_idle) {
		if (visitor_count - evicted_count <= max_visitors)
			return;
		evicted_count += !visitor->evicted;
		visitor->evicted = true;
		job_wake(&visitor->job);
	}
}

/* Closing with unread bytes resets the connection, and the client could lose the answer. So what it
 * still sends is read and dropped until it closes too. */
static void run_closing(void *subject)
{
	struct visitor *visitor = subject;
	struct wire *wire = visitor->wire;

	wire_send(wire);
	if (!visitor->cut)
		wire_end(wire);
	evbuffer_drain(wire->in, SIZE_MAX);
	wire_receive(wire, FLOW_WINDOW_BYTES);

	bool over = visitor->cut ? wire_is_flushed(wire)
				 : wire->writing != WIRE_OPEN && wire->reading != WIRE_OPEN;

	if (!over && !visitor->evicted && !job_is_late(&visitor->job)) {
		wire_wake_if_moved(wire);
		return;
	}
	set_idle(visitor, false);
	evicted_count -= visitor->evicted;
	visitor_count--;
	wire_free(wire);
	job_clear(&visitor->job);
	free(visitor);
}

void visitor_close(struct visitor *visitor)
{
	set_idle(visitor, true);
	job_set_timeout(&visitor->job, LINGER_MS);
	job_switch(&visitor->job, run_closing, visitor);
}

/* Stays empty for the unix socket. */
static void read_local_address(int fd, struct host *host)
{
	struct sockaddr_in address = { 0 };

	if (getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }) < 0 ||
	    address.sin_family != AF_INET)
		return;
	host->kind = HOST_IPV4;
	host->port = ntohs(address.sin_port);
	inet_ntop(AF_INET, &address.sin_addr, host->name, sizeof(host->name));
}

static void admit(const struct listener *listener, int fd)
{
	struct visitor *visitor = xcalloc(1, sizeof(*visitor));

	visitor_count++;
	make_room();
	job_init(&visitor->job, run_closing, visitor);
	job_set_timeout(&visitor->job, VISITOR_GREETING_MS);
	visitor->wire = wire_new(fd, &visitor->job);
	read_local_address(fd, &visitor->arrival.socket);
	set_idle(visitor, true);
	listener->welcome(visitor);
}

static void run_listener(void *subject)
{
	struct listener *listener = subject;
	bool has_room = visitor_count < max_visitors + LEAVING_ALLOWANCE;
	int fd = has_room ? accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC) : -1;

	if (fd >= 0) {
		admit(listener, fd);
		job_wake(&listener->job);
	} else if (has_room && errno == EAGAIN) {
		event_add(listener->readable, NULL);
	} else {
		/* Meanwhile newcomers wait in the kernel's queue. */
		make_room();
		job_set_timeout(&listener->job, RETRY_ACCEPT_MS);
	}
}

void visitors_listen(int fd, void (*welcome)(struct visitor *visitor))
{
	struct listener *listener = xcalloc(1, sizeof(*listener));

	listener->fd = fd;
	listener->welcome = welcome;
	job_init(&listener->job, run_listener, listener);
	listener->readable = job_watch(&listener->job, fd);
}
