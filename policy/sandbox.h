/* sandbox.h: the "sandbox" section of a policy, with its defaults filled in. */
#pragma once

#include <stdint.h>

#include "lib/fields.h"

struct limits {
	uint64_t pids, memory_bytes, millicpus, time_ms;
};

/* What a caller may ask for that is otherwise refused. */
enum sandbox_grant {
	GRANT_PRIVILEGED = 1 << 0,       /* privileged */
	GRANT_PID_NAMESPACE = 1 << 1,    /* pid-namespace */
	GRANT_HOST_IPC = 1 << 2,         /* host-ipc */
	GRANT_DEVICES = 1 << 3,          /* devices */
	GRANT_DESCRIPTORS = 1 << 4,      /* descriptors */
	GRANT_SECCOMP_LISTENER = 1 << 5, /* seccomp-listener */
	GRANT_HOST_SOCKETS = 1 << 6,     /* host-sockets */
	GRANT_HOST_RUN = 1 << 7,         /* host-run */
	GRANT_FORTRUN_FOLDERS = 1 << 8,  /* fortrun-folders */
};

extern const struct choice sandbox_grant_names[];

/* Layers that a task may start without, on a host that cannot give them. */
enum sandbox_waiver {
	WAIVE_LANDLOCK = 1 << 0, /* landlock */
	WAIVE_CGROUP = 1 << 1,   /* cgroup */
	WAIVE_IDMAP = 1 << 2,    /* idmap */
};

struct sandbox {
	struct limits limits, ceilings;
	/* Clean absolute paths inside the task. An empty "read" or "execute" means everywhere. */
	struct strings write, read, execute;
	struct strings protect; /* relative to the workspace, without ".." */
	struct strings keep;    /* names of variables, and absolute paths of mounts */
	unsigned grants, waivers;
};

/* "section" is NULL if the policy has none. */
int sandbox_read(struct arena *arena, const struct node *section, struct sandbox *sandbox,
		 struct error *err);
