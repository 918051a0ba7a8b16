#include "runtime/rootfs/rules.h"

#include <fcntl.h>

#include "lib/landlock.h"
#include "runtime/rootfs/resolve.h"

int rules_allow(const struct rootfs *rootfs, int fd, uint64_t rights, struct error *err)
{
	if (rootfs->ruleset_fd < 0 || !rights)
		return 0;
	return landlock_allow(rootfs->ruleset_fd, rootfs->plan->landlock_abi, fd, rights, err);
}

/* A right reaches everything below it, across mounts. So a private file system with a folder of
 * the host's inside it cannot have the right to reach sockets. */
static int withdraw_sockets_above(struct rootfs *rootfs, int mount_fd, struct error *err)
{
	auto_close int here = -1;
	struct stat status;

	for (int from = mount_fd; rootfs->with_sockets.count && !fd_is_same(from, rootfs->fd);
	     from = here) {
		auto_close int parent = openat(from, "..", O_PATH | O_CLOEXEC);

		if (parent < 0)
			return errno == ENOTDIR ? 0 : error_errno(err, "open the folder above");
		if (fd_is_same(parent, from))
			break;
		if (fstat(parent, &status) < 0)
			return error_errno(err, "stat the folder above");
		list_for_each (own, &rootfs->with_sockets)
			if (own->device == status.st_dev)
				close_fd(&own->fd);
		close_fd(&here);
		here = take_fd(&parent);
	}
	return 0;
}

int rules_add_mount(struct rootfs *rootfs, int mount_fd, uint64_t rights, bool from_host,
		    struct error *err)
{
	enum {
		MAX_WITH_SOCKETS = 32
	}; /* keeps the work linear in the number of mounts */
	uint64_t sockets = rights & LANDLOCK_RESOLVE_UNIX;
	struct stat status;

	if (rootfs->ruleset_fd < 0)
		return 0;
	if (from_host && !sockets && withdraw_sockets_above(rootfs, mount_fd, err) < 0)
		return -1;
	if (from_host || !sockets)
		return rules_allow(rootfs, mount_fd, rights, err);
	if (rootfs->with_sockets.count < MAX_WITH_SOCKETS && fstat(mount_fd, &status) == 0)
		*list_push(rootfs->arena, &rootfs->with_sockets) =
			(struct private_mount){ fcntl(mount_fd, F_DUPFD_CLOEXEC, 0),
						status.st_dev };
	return rules_allow(rootfs, mount_fd, rights & ~sockets, err);
}

int rules_finish(struct rootfs *rootfs, struct error *err)
{
	list_for_each (own, &rootfs->with_sockets)
		if (own->fd >= 0 && rules_allow(rootfs, own->fd, LANDLOCK_RESOLVE_UNIX, err) < 0)
			return -1;
	list_for_each (rule, &rootfs->plan->rules) {
		auto_close int fd = resolve_path(rootfs->fd, rule->path, 0, err);

		if (fd < 0 ? err->code != ENOENT : rules_allow(rootfs, fd, rule->rights, err) < 0)
			return error_wrap(err, "Landlock rule for %s", rule->path);
	}
	return 0;
}
