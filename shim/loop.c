#include "shim/loop.h"

#include <sys/param.h>

#include "lib/arena.h"
#include "lib/clock.h"

static LIST_HEAD(, watch) watches;
static size_t watch_count;
static int timeout_ms = -1;

void watch_add(struct watch *watch, int fd, short events, void (*ready)(void *owner), void *owner)
{
	*watch = (struct watch){ fd, events, ready, owner };
	LIST_INSERT_HEAD(&watches, watch, link);
	watch_count++;
}

void watch_remove(struct watch *watch)
{
	if (!watch->link.le_prev)
		return;
	if (watch->slot)
		*watch->slot = NULL;
	LIST_REMOVE(watch, link);
	watch->link.le_prev = NULL;
	watch_count--;
}

bool loop_is_due(uint64_t deadline_ms)
{
	uint64_t now_ms = clock_uptime_ms();

	if (now_ms >= deadline_ms)
		return true;

	int left_ms = (int)MIN(deadline_ms - now_ms, INT_MAX);

	timeout_ms = timeout_ms < 0 ? left_ms : MIN(timeout_ms, left_ms);
	return false;
}

void loop_run_round(void)
{
	auto_free struct pollfd *fds = xcalloc(watch_count, sizeof(*fds));
	auto_free struct watch **round = xcalloc(watch_count, sizeof(*round));
	struct watch *watch;
	size_t count = 0;

	LIST_FOREACH (watch, &watches, link) {
		if (!watch->events || watch->fd < 0)
			continue;
		fds[count] = (struct pollfd){ watch->fd, watch->events };
		round[count] = watch;
		watch->slot = &round[count++];
	}
	poll(fds, count, timeout_ms);
	timeout_ms = -1;
	for (size_t i = 0; i < count; i++) {
		if (!(watch = round[i]))
			continue;
		watch->slot = NULL;
		if (fds[i].revents && watch->ready)
			watch->ready(watch->owner);
	}
}
