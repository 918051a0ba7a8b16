/* claim.h: whose a group is.
 *
 * A container's state names its group before the group is made, and two containers may name the
 * same one. So the name gives no right to kill: a claim does. It is an extended attribute on the
 * base in the first hierarchy, "CREATOR-PID NONCE ID", set before anything else is put there. */
#pragma once

#include "runtime/cgroup/layout.h"

enum claim_holder {
	CLAIM_NOBODY,
	CLAIM_OURS,
	CLAIM_OTHER,
};

const char *claim_new(struct arena *arena, const char *id);
enum claim_holder claim_holder(const struct cgroup *cgroup);
/* Whether a process is in or below the base, in any hierarchy. If in doubt, one is. */
bool claim_is_occupied(const struct cgroup *cgroup);

/* Fails with EBUSY if the group is in use, or lies inside another container's. Removes what a
 * container that has ended left there. */
int claim_clear_way(const struct cgroup *cgroup, struct error *err);
/* Makes the base in the first hierarchy and claims it. Of several who try, one succeeds. */
int claim_take(const struct cgroup *cgroup, struct error *err);
/* Removes the groups of every hierarchy, the one with the claim last. */
int claim_release(const struct cgroup *cgroup, struct error *err);
