/* cgroup_mount.h: show a container its own control groups, and no others. */
#pragma once

#include "runtime/rootfs/rootfs.h"

/* Mounts them on target_fd, and returns the topmost mount. */
int cgroup_mount(struct rootfs *rootfs, int target_fd, struct error *err);
