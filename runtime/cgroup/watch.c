/* watch.c: learn when the task runs into its limits.
 *
 * The kernel's event files wake poll with POLLPRI. inotify would do too, but closing it takes
 * milliseconds. v1 reports a lack of memory through an eventfd. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/eventfd.h>

#include "runtime/cgroup/control.h"

enum {
	PIDS,
	MEMORY,
};

/* *fd stays -1 where the controller is missing. */
static int open_events(const struct cgroup *cgroup, const char *controller, const char *file,
		       struct group *group, int *fd, struct error *err)
{
	if (layout_task(cgroup, controller, group, err) < 0)
		return 0;
	*fd = control_open(group, file, O_RDONLY, err);
	return *fd < 0 && err->code != ENOENT ? -1 : 0;
}

static int watch_memory(const struct cgroup *cgroup, struct cgroup_watch *watch, struct error *err)
{
	struct pollfd *memory = &watch->poll[MEMORY];
	struct group group;
	char request[32];

	if (cgroup->mode == CGROUP_V2)
		return open_events(cgroup, "memory", "memory.events", &group, &memory->fd, err);
	if (open_events(cgroup, "memory", "memory.oom_control", &group, &watch->oom_control_fd,
			err) < 0)
		return -1;
	if (watch->oom_control_fd < 0)
		return 0;
	*memory = (struct pollfd){ eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), POLLIN };
	if (memory->fd < 0)
		return error_errno(err, "eventfd");
	snprintf(request, sizeof(request), "%d %d", memory->fd, watch->oom_control_fd);
	/* A real-time kernel has no such events; kills are still counted at each read. */
	if (control_write(&group, "cgroup.event_control", request, err) < 0 &&
	    err->code != EOPNOTSUPP)
		return -1;
	return 0;
}

int cgroup_watch_open(const struct cgroup *cgroup, struct cgroup_watch *watch, struct error *err)
{
	struct group group;

	*watch = (struct cgroup_watch){ { { -1, POLLPRI }, { -1, POLLPRI } }, -1 };
	if (open_events(cgroup, "pids", "pids.events", &group, &watch->poll[PIDS].fd, err) < 0 ||
	    watch_memory(cgroup, watch, err) < 0) {
		cgroup_watch_close(watch);
		return -1;
	}
	return 0;
}

/* The file of a group that is gone would be ready for ever, so it is closed. */
static bool read_events(int *fd, struct control_text *events)
{
	*events = control_read_fd(*fd);
	if (!*events->text)
		close_fd(fd);
	return *fd >= 0;
}

struct cgroup_hits cgroup_watch_read(struct cgroup_watch *watch)
{
	struct cgroup_hits *hits = &watch->hits;
	struct pollfd *memory = &watch->poll[MEMORY];
	struct control_text events;
	eventfd_t count = 0;

	if (read_events(&watch->poll[PIDS].fd, &events))
		hits->forks_refused = control_keyed_number(events.text, "max");
	if (memory->events == POLLIN) {
		/* Removing the group signals the eventfd too. */
		eventfd_read(memory->fd, &count);
		if (read_events(&watch->oom_control_fd, &events)) {
			hits->ooms += count;
			hits->oom_kills = control_keyed_number(events.text, "oom_kill");
		}
	} else if (read_events(&memory->fd, &events)) {
		hits->ooms = control_keyed_number(events.text, "oom");
		hits->oom_kills = control_keyed_number(events.text, "oom_kill");
	}
	return *hits;
}

void cgroup_watch_close(struct cgroup_watch *watch)
{
	close_fd(&watch->poll[PIDS].fd);
	close_fd(&watch->poll[MEMORY].fd);
	close_fd(&watch->oom_control_fd);
}
