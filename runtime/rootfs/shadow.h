/* shadow.h: make room for a mount point in a folder that cannot be written. */
#pragma once

#include "runtime/rootfs/rootfs.h"

/* Covers the folder with a tmpfs in which each of its entries is bound, and makes *dir_fd that
 * tmpfs. It stays writable until rootfs_finish. */
int shadow_folder(struct rootfs *rootfs, int *dir_fd, struct error *err);
