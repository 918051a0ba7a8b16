/* spawn.h: fork, with new namespaces and into a cgroup. */
#pragma once

#include "runtime/cgroup/cgroup.h"

/* Returns as fork does. "flags" holds CLONE_NEW* and CLONE_PARENT. The child is in the group of
 * "entry", which may be NULL, by the time this returns there; if it cannot be, it gets 0 and a
 * filled err->code, which is otherwise 0. */
pid_t spawn(uint64_t flags, const struct cgroup_entry *entry, struct error *err);
/* Reaps a child of ours, and returns its status as a shell would. */
int spawn_wait(pid_t pid);
/* 128 and the signal for one that was killed. */
int spawn_shell_status(int wait_status);
