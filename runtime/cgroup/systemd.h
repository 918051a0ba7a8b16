/* systemd.h: have systemd make the base group, as a transient scope that it delegates to us.
 *
 * The limits are on the groups below the scope, which systemd never writes to, so they outlast a
 * daemon-reload. Only shares and weights, which must be on the scope itself, become properties.
 * A scope ends when it is empty, so a placeholder process holds it until the container's first. */
#pragma once

#include "runtime/cgroup/layout.h"
#include "runtime/cgroup/settings.h"

bool systemd_is_used(const struct cgroup *cgroup);
/* Sets the bus address and the manager's path. Later commands may be run without the first. */
int systemd_find_user_manager(struct arena *arena, struct cgroup *cgroup, struct error *err);

int systemd_start_scope(struct cgroup *cgroup, const struct settings *settings, struct error *err);
int systemd_end_placeholder(struct cgroup *cgroup, struct error *err);
int systemd_update_scope(const struct cgroup *cgroup, const struct settings *settings,
			 struct error *err);
/* Frees the name of a scope that is empty. If systemd cannot be asked, it does so by itself. */
void systemd_stop_scope(const struct cgroup *cgroup);

/* A user can start a process in a delegated group only from within the same delegation, and a
 * login session lies outside. Moves this process to a scope of its own if it has to. */
int systemd_come_within_reach(const struct cgroup *cgroup, struct error *err);
