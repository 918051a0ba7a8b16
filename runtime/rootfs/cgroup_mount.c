#include "runtime/rootfs/cgroup_mount.h"

#include <fcntl.h>
#include <sched.h>

#include "runtime/cgroup/cgroup.h"
#include "runtime/rootfs/mount_fd.h"
#include "runtime/rootfs/resolve.h"

static int bind_group(const char *path, int target_fd, unsigned flags, struct error *err)
{
	auto_close int group = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return group < 0 ? error_errno(err, "open %s", path)
			 : mount_fd_bind(group, target_fd, flags, err);
}

static int add_hierarchy(int top_fd, const struct cgroup_view *view, struct error *err)
{
	struct slice controllers = slice_of(view->name);
	struct slice controller;

	if (mkdirat(top_fd, view->name, 0755) < 0)
		return error_errno(err, "make %s", view->name);

	auto_close int target = resolve_literal(top_fd, view->name, 0, err);
	auto_close int bound = target < 0 ? -1 : bind_group(view->path, target, 0, err);

	if (bound < 0)
		return -1;
	/* "cpu,cpuacct" is found under each of its names. */
	while (strchr(view->name, ',') && slice_next(&controllers, ',', &controller)) {
		char name[64];

		slice_copy(controller, name, sizeof(name));
		if (symlinkat(view->name, top_fd, name) < 0)
			return error_errno(err, "link %s", name);
	}
	return 0;
}

int cgroup_mount(struct rootfs *rootfs, int target_fd, struct error *err)
{
	struct cgroup_views views = cgroup_get_views(rootfs->arena, rootfs->cgroup);
	bool is_v2 = views.count == 1 && !views.items[0].name[0];
	auto_close int top = -1;

	if (is_v2 && !spec_find_namespace(&rootfs->plan->spec, CLONE_NEWCGROUP))
		return bind_group(views.items[0].path, target_fd, 0, err);
	if (is_v2)
		top = mount_fd_new("cgroup2", "cgroup", &(struct strings){ 0 }, 0, err);
	else
		top = mount_fd_new_tmpfs(rootfs->arena, 0755, rootfs->plan->spec.os.mount_label,
					 err);
	if (top < 0 && is_v2 && err->code == EPERM)
		return bind_group(views.items[0].path, target_fd, 0, err);
	if (top < 0 || mount_fd_attach(top, target_fd, err) < 0)
		return -1;
	for (size_t i = 0; !is_v2 && i < views.count; i++)
		if (add_hierarchy(top, &views.items[i], err) < 0)
			return -1;
	return take_fd(&top);
}
