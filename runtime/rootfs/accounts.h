/* accounts.h: the container user's entries in the image's passwd and group files. */
#pragma once

#include "runtime/rootfs/rootfs.h"

/* Covers both files with ones in which the user has a name, and the plan's home. */
int accounts_provide(struct rootfs *rootfs, struct error *err);
/* The home of the plan's user, or "/". */
const char *accounts_find_home(const struct rootfs *rootfs);
