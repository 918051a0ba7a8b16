/* tree.h: make, walk and remove the folders of groups.
 *
 * A parent that we make gets the sticky bit, in the mkdir itself. So whichever container leaves
 * it last knows that it may go, even if the one that made it was killed at that very moment. */
#pragma once

#include "runtime/cgroup/layout.h"

/* Both accept a group that is there already. */
int tree_make_base(const struct cgroup *cgroup, const struct hierarchy *hierarchy,
		   struct error *err);
int tree_make(const struct group *group, struct error *err);

/* Removes the base, all below it, and our own empty parents. EBUSY if a process is inside. */
int tree_remove(const struct cgroup *cgroup, const struct hierarchy *hierarchy, struct error *err);

/* The processes in and below a group that this PID namespace can see. A missing group is empty. */
int tree_list_pids(struct arena *arena, const struct group *top, struct numbers *pids,
		   struct error *err);
/* Writes to a file in every group at and below "top". */
int tree_write(const struct group *top, const char *file, const char *value, struct error *err);
