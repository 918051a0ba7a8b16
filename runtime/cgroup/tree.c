#include "runtime/cgroup/tree.h"

#include <sys/stat.h>

#include "lib/file.h"
#include "runtime/cgroup/control.h"

enum {
	GROUP_MODE = 0755,
	MAX_RACES = 100,
	MAX_PID_LIST_BYTES = 64 << 20,
};

int tree_make(const struct group *group, struct error *err)
{
	if (mkdir(group->path, GROUP_MODE) < 0 && errno != EEXIST)
		return error_errno(err, "make the cgroup %s", group->path);
	return 0;
}

static int make_parents(const struct cgroup *cgroup, const struct hierarchy *hierarchy,
			struct error *err)
{
	for (size_t depth = 1; depth < layout_depth(cgroup); depth++) {
		struct group parent = layout_ancestor(cgroup, hierarchy, depth);

		if (mkdir(parent.path, GROUP_MODE | S_ISVTX) < 0 && errno != EEXIST)
			return error_errno(err, "make the cgroup %s", parent.path);
	}
	return 0;
}

static bool has_vanished(int code)
{
	return code == ENOENT || code == ENODEV;
}

/* Until the base is in it, another container's removal can take a parent away. */
int tree_make_base(const struct cgroup *cgroup, const struct hierarchy *hierarchy,
		   struct error *err)
{
	struct group base = layout_base(cgroup, hierarchy);

	for (int race = 0; tree_make(&base, err) < 0; race++) {
		if (!has_vanished(err->code) || race == MAX_RACES)
			return -1;
		if (make_parents(cgroup, hierarchy, err) < 0 && !has_vanished(err->code))
			return -1;
	}
	return 0;
}

/* "name" is the group's, in the folder "parent_fd". */
typedef int group_visitor(int parent_fd, const char *name, int group_fd, void *context,
			  struct error *err);

/* Visits children before their parent. It goes by descriptor, since a container that may write to
 * its group can build paths of any length there; RLIMIT_NOFILE bounds the depth. */
// NOLINTNEXTLINE(misc-no-recursion)
static int walk(int parent_fd, const char *name, group_visitor *visit, void *context,
		struct error *err)
{
	auto_close int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	auto_closedir DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	if (!dir)
		return has_vanished(errno) ? 0 : error_errno(err, "open the cgroup %s", name);

	int group_fd = take_fd(&fd);

	for (const struct dirent *entry; (entry = readdir(dir));) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;
		if (walk(group_fd, entry->d_name, visit, context, err) < 0)
			return -1;
	}
	return visit(parent_fd, name, group_fd, context, err) < 0 && !has_vanished(err->code) ? -1
											      : 0;
}

static int remove_group(int parent_fd, const char *name, int group_fd, void *context,
			struct error *err)
{
	(void)group_fd, (void)context;
	if (unlinkat(parent_fd, name, AT_REMOVEDIR) < 0)
		return error_errno(err, "remove the cgroup %s", name);
	return 0;
}

static void remove_parents(const struct cgroup *cgroup, const struct hierarchy *hierarchy)
{
	for (size_t depth = layout_depth(cgroup) - 1; depth; depth--) {
		struct group parent = layout_ancestor(cgroup, hierarchy, depth);
		struct stat status;

		if (stat(parent.path, &status) < 0)
			continue;
		if (!(status.st_mode & S_ISVTX) || (rmdir(parent.path) < 0 && !has_vanished(errno)))
			return;
	}
}

int tree_remove(const struct cgroup *cgroup, const struct hierarchy *hierarchy, struct error *err)
{
	struct group base = layout_base(cgroup, hierarchy);

	/* The groups that we know of are usually all there is, and save reading the folders. */
	for (enum cgroup_role role = CGROUP_TASK; role <= CGROUP_BROKER; role++) {
		if (layout_nests(cgroup, hierarchy, role)) {
			struct group group = layout_group(cgroup, hierarchy, role);

			rmdir(group.path);
		}
	}
	if (rmdir(base.path) < 0 && errno != ENOTDIR && errno != ENAMETOOLONG &&
	    walk(AT_FDCWD, base.path, remove_group, NULL, err) < 0)
		return -1;
	remove_parents(cgroup, hierarchy);
	return 0;
}

struct pid_listing {
	struct arena *arena;
	struct numbers *pids;
};

static int list_group(int parent_fd, const char *name, int group_fd, void *context,
		      struct error *err)
{
	const struct pid_listing *listing = context;
	auto_buffer struct buffer content = BUFFER_MAX(MAX_PID_LIST_BYTES);
	struct slice line;

	(void)parent_fd;
	/* A threaded group lists nothing: its processes appear in its parent. */
	if (file_read(group_fd, "cgroup.procs", &content, err) < 0)
		return err->code == EOPNOTSUPP ? 0 : error_wrap(err, "cgroup %s", name);
	for (struct slice rest = buffer_slice(&content); slice_next(&rest, '\n', &line);) {
		uint32_t pid = (uint32_t)control_number(line);

		if (pid)
			*list_push(listing->arena, listing->pids) = pid;
	}
	return 0;
}

int tree_list_pids(struct arena *arena, const struct group *top, struct numbers *pids,
		   struct error *err)
{
	*pids = (struct numbers){ 0 };
	return walk(AT_FDCWD, top->path, list_group, &(struct pid_listing){ arena, pids }, err);
}

static int write_group(int parent_fd, const char *name, int group_fd, void *context,
		       struct error *err)
{
	const struct pair *setting = context;

	(void)parent_fd;
	if (file_write_control(group_fd, setting->key, setting->value, err) < 0)
		return error_wrap(err, "cgroup %s", name);
	return 0;
}

int tree_write(const struct group *top, const char *file, const char *value, struct error *err)
{
	return walk(AT_FDCWD, top->path, write_group, &(struct pair){ file, value }, err);
}
