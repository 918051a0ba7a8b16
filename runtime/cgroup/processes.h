/* processes.h: freeze, list and signal the processes in a container's groups. */
#pragma once

#include "runtime/cgroup/layout.h"

/* Sends SIGKILL to every role, and does not wait. */
int processes_kill_everyone(const struct cgroup *cgroup, struct error *err);
