/* root_mount.h: mount a snapshot on BUNDLE/rootfs, as containerd describes it. */
#pragma once

#include "lib/arena.h"
#include "shim/api/task.pb-c.h"

/* For a worker: it changes the working folder, and leaves descriptors open. */
int root_mount(struct arena *arena, const char *bundle, RootMount *const *mounts, size_t count,
	       struct error *err);
/* Safe to repeat, and after a root_mount that broke off. */
void root_unmount(struct arena *arena, const char *bundle);
