#include "runtime/cgroup/claim.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/xattr.h>

#include "lib/clock.h"
#include "runtime/cgroup/control.h"
#include "runtime/cgroup/tree.h"

#define ATTRIBUTE "user.fortrun.claim"

struct claim {
	char text[320]; /* empty if there is none */
};

/* One process makes one claim at a time, so the time serves as the nonce. */
const char *claim_new(struct arena *arena, const char *id)
{
	struct timestamp now = clock_timestamp();

	return arena_printf(arena, "%d %s %.255s", getpid(), now.text, id);
}

static struct claim read_claim(const struct group *group)
{
	struct claim claim;
	ssize_t len = getxattr(group->path, ATTRIBUTE, claim.text, sizeof(claim.text) - 1);

	claim.text[len < 0 ? 0 : len] = '\0';
	return claim;
}

enum claim_holder claim_holder(const struct cgroup *cgroup)
{
	struct group base = layout_base(cgroup, cgroup->hierarchies.items);
	struct claim claim = read_claim(&base);

	if (!*claim.text)
		return CLAIM_NOBODY;
	return strcmp(claim.text, cgroup->claim) == 0 ? CLAIM_OURS : CLAIM_OTHER;
}

bool claim_is_occupied(const struct cgroup *cgroup)
{
	auto_arena struct arena arena = { 0 };
	struct numbers pids;
	struct error err;

	list_for_each (hierarchy, &cgroup->hierarchies) {
		struct group base = layout_base(cgroup, hierarchy);

		if (tree_list_pids(&arena, &base, &pids, &err) < 0 || pids.count)
			return true;
	}
	return false;
}

static int refuse(const struct group *group, struct error *err)
{
	struct claim claim = read_claim(group);
	const char *id = strrchr(claim.text, ' ');

	return error_set(err, EBUSY, "the cgroup %s is in use by %s%s; choose another cgroupsPath",
			 group->path, id ? "the container" : "other processes", id ? id : "");
}

/* Until its creator has exited, an empty group may be about to get its first process. */
static bool is_being_created(const struct group *base)
{
	struct claim claim = read_claim(base);
	pid_t creator =
		(pid_t)control_number((struct slice){ claim.text, strcspn(claim.text, " ") });

	return creator > 0 && (kill(creator, 0) == 0 || errno != ESRCH);
}

int claim_clear_way(const struct cgroup *cgroup, struct error *err)
{
	const struct hierarchy *first = cgroup->hierarchies.items;
	struct group base = layout_base(cgroup, first);

	for (size_t depth = 1; depth < layout_depth(cgroup); depth++) {
		struct group parent = layout_ancestor(cgroup, first, depth);
		struct claim claim = read_claim(&parent);

		if (*claim.text)
			return refuse(&parent, err);
	}

	/* The lock keeps two of us from both removing what was left. */
	auto_close int fd = open(base.path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 && (flock(fd, LOCK_EX | LOCK_NB) < 0 || is_being_created(&base)))
		return refuse(&base, err);

	bool abandoned = fd >= 0 && claim_holder(cgroup) == CLAIM_OTHER && !is_being_created(&base);

	if (claim_is_occupied(cgroup))
		return refuse(&base, err);
	return abandoned ? claim_release(cgroup, err) : 0;
}

int claim_take(const struct cgroup *cgroup, struct error *err)
{
	struct group base = layout_base(cgroup, cgroup->hierarchies.items);

	if (tree_make_base(cgroup, cgroup->hierarchies.items, err) < 0)
		return -1;
	if (setxattr(base.path, ATTRIBUTE, cgroup->claim, strlen(cgroup->claim), XATTR_CREATE) == 0)
		return 0;
	return errno == EEXIST ? refuse(&base, err)
			       : error_errno(err, "claim the cgroup %s", base.path);
}

int claim_release(const struct cgroup *cgroup, struct error *err)
{
	for (size_t i = cgroup->hierarchies.count; i--;)
		if (tree_remove(cgroup, &cgroup->hierarchies.items[i], err) < 0)
			return -1;
	return 0;
}
