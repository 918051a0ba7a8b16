/* apply.h: write settings to a container's groups. */
#pragma once

#include "runtime/cgroup/layout.h"
#include "runtime/cgroup/settings.h"

/* The settings for this host's version of cgroups. */
int apply_plan(struct arena *arena, const struct cgroup *cgroup,
	       const struct spec_resources *resources, struct settings *settings,
	       struct error *err);
/* On v2, gives the roles' groups the usual controllers and those that the settings need. */
int apply_controllers(const struct cgroup *cgroup, const struct settings *settings,
		      struct error *err);
/* "fresh" says that the role's group has just been made. */
int apply_settings(const struct cgroup *cgroup, enum cgroup_role role,
		   const struct settings *settings, bool fresh, struct error *err);
