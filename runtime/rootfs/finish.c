/* finish.c: the last changes to a root, all of which take something away. */
#include <fcntl.h>
#include <sys/sysmacros.h>

#include "lib/landlock.h"
#include "runtime/rootfs/mount_fd.h"
#include "runtime/rootfs/resolve.h"
#include "runtime/rootfs/rules.h"

static bool is_missing(const struct error *err)
{
	return err->code == ENOENT || err->code == ENOTDIR;
}

/* The image's links could lead a mount's path to one place, and later to another. What is done by
 * path would then miss the mount. */
static int check_still_there(const struct rootfs *rootfs, const struct spec_mount *mount,
			     struct error *err)
{
	auto_close int fd = resolve_path(rootfs->fd, mount->destination, 0, err);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || status.st_dev != mount->judged.device ||
	    status.st_ino != mount->judged.inode)
		return error_set(err, EINVAL,
				 "sandbox.protect cannot hold: %s no longer leads to its mount; "
				 "make it a plain folder in the image",
				 mount->destination);
	return 0;
}

/* A mount point cannot be renamed or removed. */
static int pin(const struct rootfs *rootfs, const char *path, struct error *err)
{
	auto_close int fd = resolve_path(rootfs->fd, path, O_NOFOLLOW, err);

	if (fd < 0)
		return is_missing(err) ? 0 : -1;

	auto_close int bound = mount_fd_bind(fd, fd, AT_RECURSIVE, err);

	return bound < 0 ? -1 : 0;
}

static int make_readonly(struct rootfs *rootfs, const char *path, struct error *err)
{
	auto_close int fd = resolve_path(rootfs->fd, path, 0, err);

	if (fd < 0)
		return is_missing(err) ? 0 : -1;
	if (fd_is_same(fd, rootfs->fd))
		return mount_fd_set_readonly(fd, 0, err);

	auto_close int bound = mount_fd_bind(fd, fd, AT_RECURSIVE, err);

	return bound < 0 ? -1 : mount_fd_set_readonly(bound, AT_RECURSIVE, err);
}

/* The host's, and checked: a swapped /dev/null would make a mask a way in (CVE-2025-31133). */
static int open_null(struct error *err)
{
	auto_close int fd = open("/dev/null", O_PATH | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return error_errno(err, "open /dev/null");
	if (!S_ISCHR(status.st_mode) || status.st_rdev != makedev(1, 3))
		return error_set(err, ENODEV, "the host's /dev/null is not the null device");
	return take_fd(&fd);
}

/* One empty file system serves every masked folder. */
static int mask_folder(const struct rootfs *rootfs, int target, int *empty_fd, struct error *err)
{
	if (*empty_fd >= 0) {
		auto_close int bound = mount_fd_bind(*empty_fd, target, 0, err);

		return bound < 0 ? -1 : 0;
	}
	*empty_fd = mount_fd_new_tmpfs(rootfs->arena, 0555, rootfs->plan->spec.os.mount_label, err);
	if (*empty_fd < 0 || mount_fd_set_readonly(*empty_fd, 0, err) < 0)
		return -1;
	return mount_fd_attach(*empty_fd, target, err);
}

static int mask(const struct rootfs *rootfs, const char *path, int *null_fd, int *empty_fd,
		struct error *err)
{
	auto_close int target = resolve_path(rootfs->fd, path, 0, err);
	struct stat status;

	if (target < 0)
		return is_missing(err) ? 0 : -1;
	if (fstat(target, &status) < 0)
		return error_errno(err, "stat");
	if (S_ISDIR(status.st_mode))
		return mask_folder(rootfs, target, empty_fd, err);
	if (*null_fd < 0)
		*null_fd = open_null(err);

	auto_close int bound = *null_fd < 0 ? -1 : mount_fd_bind(*null_fd, target, 0, err);

	return bound < 0 ? -1 : mount_fd_set_readonly(bound, 0, err);
}

int rootfs_finish(struct rootfs *rootfs, struct error *err)
{
	const struct spec *spec = &rootfs->plan->spec;
	const struct strings readonly = { (const char *[]){ "ro" }, 1 };
	auto_close int null_fd = -1;
	auto_close int empty_fd = -1;

	list_for_each (mount, &spec->mounts)
		if (rootfs->plan->pinned_paths.count && mount->judged.inode &&
		    mount->rights & LANDLOCK_MAKE_REG && check_still_there(rootfs, mount, err) < 0)
			return -1;
	list_for_each (path, &rootfs->plan->pinned_paths)
		if (pin(rootfs, *path, err) < 0)
			return error_wrap(err, "protect %s", *path);
	list_for_each (path, &spec->os.readonly_paths)
		if (make_readonly(rootfs, *path, err) < 0)
			return error_wrap(err, "make %s read-only", *path);
	list_for_each (path, &spec->os.masked_paths)
		if (mask(rootfs, *path, &null_fd, &empty_fd, err) < 0)
			return error_wrap(err, "mask %s", *path);
	list_for_each (fd, &rootfs->to_freeze)
		if (mount_fd_reconfigure(*fd, &readonly, err) < 0)
			return -1;
	if (spec->root.readonly && mount_fd_set_readonly(rootfs->fd, 0, err) < 0)
		return error_wrap(err, "make the root read-only");
	return rules_finish(rootfs, err);
}
