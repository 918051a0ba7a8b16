/* rules.h: the plan's Landlock rules, attached as the root is built.
 *
 * A rule for a mount is attached to the mount's own descriptor: looking its path up again would
 * let the image's links steer the rule elsewhere. All of this does nothing without a ruleset. */
#pragma once

#include "runtime/rootfs/rootfs.h"

int rules_allow(const struct rootfs *rootfs, int fd, uint64_t rights, struct error *err);
/* Call for each mount, once it is attached. */
int rules_add_mount(struct rootfs *rootfs, int mount_fd, uint64_t rights, bool from_host,
		    struct error *err);
/* Call when the root is complete. */
int rules_finish(struct rootfs *rootfs, struct error *err);
