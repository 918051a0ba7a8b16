/* target.h: where in a root a mount may go. */
#pragma once

#include "runtime/rootfs/resolve.h"

/* Finds or makes the mount point, an S_IFDIR or an S_IFREG. Refuses one that would let the image
 * put a fake in place of the kernel's own files. */
int target_open(struct rootfs *rootfs, const char *path, mode_t type, struct error *err);
