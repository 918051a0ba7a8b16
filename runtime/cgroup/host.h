/* host.h: find the cgroup hierarchies that this process can see. */
#pragma once

#include "runtime/cgroup/layout.h"

/* Sets the mode and the hierarchies. Reads the mount table only where a controller is not in its
 * usual place under /sys/fs/cgroup. */
int host_find_hierarchies(struct arena *arena, struct cgroup *cgroup, struct error *err);
/* This process's own v2 group. */
int host_own_group(struct arena *arena, const char **path, struct error *err);
