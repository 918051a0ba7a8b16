/* names.h: what a caller's cgroupsPath means. Nothing here looks at the host. */
#pragma once

#include "runtime/cgroup/cgroup.h"

/* The clean path of the base group. A relative or absent path is put below "anchor". */
int names_for_cgroupfs(struct arena *arena, const struct cgroup_request *request,
		       const char *anchor, const char **path, struct error *err);

struct scope_names {
	const char *slice, *unit;
	const char *path; /* from the group of the systemd instance */
};

/* Reads SLICE:PREFIX:NAME. */
int names_for_systemd(struct arena *arena, const struct cgroup_request *request,
		      struct scope_names *names, struct error *err);
