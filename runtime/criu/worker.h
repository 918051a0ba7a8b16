/* worker.h: have "criu swrk" carry out one request. */
#pragma once

#include "lib/packet.h"
#include "runtime/criu/request.h"

struct worker_notice {
	const char *step;       /* CRIU's name for it, as in "setup-namespaces" */
	pid_t pid;              /* of the container's init, where the step has one */
	struct packet_fds *fds; /* closed afterwards */
};

/* Every member may be NULL. */
struct worker_plan {
	const struct cgroup_entry *cgroup;
	/* Runs in the worker's process, before it becomes CRIU. */
	int (*prepare)(void *context, struct error *err);
	/* CRIU waits at each of its steps until this returns, and gives up if it fails. */
	int (*on_notice)(void *context, const struct worker_notice *notice, struct error *err);
	void *context;
};

int worker_run(struct request *request, const struct worker_plan *plan, struct error *err);
