/* locate.c: decide where a container's groups will be, and whether they can limit it. */
#include <fcntl.h>

#include "runtime/cgroup/claim.h"
#include "runtime/cgroup/control.h"
#include "runtime/cgroup/host.h"
#include "runtime/cgroup/names.h"
#include "runtime/cgroup/systemd.h"

static const char *const needed_controllers[] = { "pids", "memory", "cpu" };

static void go_without(struct cgroup *cgroup, const char *why)
{
	cgroup->mode = CGROUP_NONE;
	cgroup->hierarchies = (struct hierarchies){ 0 };
	cgroup->why_no_limits = why;
}

/* The deepest group on the way to the base that is there already. */
static struct group nearest_existing(const struct cgroup *cgroup, const struct hierarchy *hierarchy)
{
	for (size_t depth = layout_depth(cgroup);; depth--) {
		struct group group = layout_ancestor(cgroup, hierarchy, depth);

		if (!depth || access(group.path, F_OK) == 0)
			return group;
	}
}

static bool is_writable(const struct cgroup *cgroup, const struct hierarchy *hierarchy)
{
	struct group group = cgroup->rootless ? nearest_existing(cgroup, hierarchy)
					      : layout_ancestor(cgroup, hierarchy, 0);

	return faccessat(AT_FDCWD, group.path, W_OK, AT_EACCESS) == 0;
}

static void keep_writable(struct cgroup *cgroup)
{
	size_t kept = 0;

	list_for_each (hierarchy, &cgroup->hierarchies)
		if (is_writable(cgroup, hierarchy))
			cgroup->hierarchies.items[kept++] = *hierarchy;
	cgroup->hierarchies.count = kept;
	if (!kept && cgroup->rootless)
		go_without(cgroup, "no cgroup is delegated to this user; use cgroup v2 and the "
				   "systemd cgroup manager, in a login session");
	else if (!kept)
		go_without(cgroup, "the cgroup file system is read-only; mount it writable");
}

/* A user may move processes only within what is delegated, so a rootless container goes beside
 * the runtime's own group. */
static int locate_on_cgroupfs(struct arena *arena, const struct cgroup_request *request,
			      struct cgroup *cgroup, struct error *err)
{
	const char *anchor = "";

	if (cgroup->rootless && cgroup->mode == CGROUP_V2) {
		if (host_own_group(arena, &anchor, err) < 0)
			return -1;

		const char *slash = strrchr(anchor, '/');

		anchor = arena_strndup(arena, anchor, slash ? (size_t)(slash - anchor) : 0);
	}
	if (names_for_cgroupfs(arena, request, anchor, &cgroup->path, err) < 0)
		return -1;
	keep_writable(cgroup);
	return 0;
}

static int locate_under_systemd(struct arena *arena, const struct cgroup_request *request,
				struct cgroup *cgroup, struct error *err)
{
	struct scope_names names;

	if (names_for_systemd(arena, request, &names, err) < 0)
		return -1;
	cgroup->systemd.slice = names.slice;
	cgroup->systemd.unit = names.unit;
	if (cgroup->rootless && cgroup->mode != CGROUP_V2)
		go_without(cgroup, "systemd delegates nothing to users on cgroup v1; boot with "
				   "systemd.unified_cgroup_hierarchy=1");
	else if (cgroup->rootless && systemd_find_user_manager(arena, cgroup, err) < 0)
		go_without(cgroup, arena_strdup(arena, err->text));
	cgroup->path = arena_printf(arena, "%s%s", cgroup->systemd.manager_path, names.path);
	return 0;
}

static void put_first(struct cgroup *cgroup, const char *controller)
{
	list_for_each (hierarchy, &cgroup->hierarchies) {
		struct hierarchy first = cgroup->hierarchies.items[0];

		if (layout_has_word(hierarchy->name, controller)) {
			cgroup->hierarchies.items[0] = *hierarchy;
			*hierarchy = first;
		}
	}
}

/* The v2 controllers that the base can be given: those of the highest group that we may write. */
static struct control_text controllers_in_reach(const struct cgroup *cgroup)
{
	struct group group;

	for (size_t depth = 0; depth <= layout_depth(cgroup); depth++) {
		group = layout_ancestor(cgroup, cgroup->hierarchies.items, depth);
		if (!cgroup->rootless || faccessat(AT_FDCWD, group.path, W_OK, AT_EACCESS) == 0)
			break;
	}
	return control_read(&group, "cgroup.controllers");
}

static const char *find_missing_controller(struct arena *arena, const struct cgroup *cgroup)
{
	bool v2 = cgroup->mode == CGROUP_V2;
	struct control_text available =
		v2 ? controllers_in_reach(cgroup) : (struct control_text){ 0 };

	for (size_t i = 0; i < COUNT_OF(needed_controllers); i++) {
		const char *name = needed_controllers[i];

		if (v2 ? layout_has_word(available.text, name) : layout_find(cgroup, name) != NULL)
			continue;
		return arena_printf(arena, "the cgroup controller \"%s\" is not %s", name,
				    cgroup->rootless
					    ? "delegated to this user; set \"Delegate=cpu memory "
					      "pids\" in a drop-in for user@.service"
					    : "available; enable it in the kernel and mount it");
	}
	return NULL;
}

int cgroup_locate(struct arena *arena, const struct cgroup_request *request,
		  struct cgroup **located, struct error *err)
{
	struct cgroup *cgroup = arena_alloc(arena, sizeof(*cgroup));
	int result = 0;

	*cgroup = (struct cgroup){
		.manager = request->manager,
		.rootless = request->rootless,
		.split = request->split,
		.path = "",
		.claim = claim_new(arena, request->id),
		.systemd.manager_path = "",
	};
	if (request->manager == CGROUP_MANAGER_DISABLED)
		go_without(cgroup, "cgroups are disabled; drop --cgroups=disabled");
	else if (host_find_hierarchies(arena, cgroup, err) < 0)
		result = -1;
	else if (cgroup->mode == CGROUP_NONE)
		go_without(cgroup, "no cgroup file system is mounted; mount one on /sys/fs/cgroup");
	else if (request->manager == CGROUP_MANAGER_SYSTEMD)
		result = locate_under_systemd(arena, request, cgroup, err);
	else
		result = locate_on_cgroupfs(arena, request, cgroup, err);
	if (result < 0)
		return -1;
	put_first(cgroup, "memory");
	put_first(cgroup, "pids");
	if (cgroup->mode != CGROUP_NONE)
		cgroup->why_no_limits = find_missing_controller(arena, cgroup);
	*located = cgroup;
	return 0;
}
