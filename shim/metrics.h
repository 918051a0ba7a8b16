/* metrics.h: a container's use of resources, in containerd's layout for the host's cgroups. */
#pragma once

#include "runtime/cgroup/cgroup.h"
#include "shim/message.h"

int metrics_read(struct arena *arena, const struct cgroup *cgroup, struct cgroup_hits hits,
		 Any **metrics, struct error *err);
