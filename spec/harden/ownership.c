/* ownership.c: files that a task makes in a mounted folder belong to that folder's owner.
 *
 * The two ids trade places and all others stay as they are, so a stranger's file still looks like
 * a stranger's. With privileges an idmapped mount does that. Rootless, only a user namespace can,
 * and there is one for the whole task: the workspace decides it. */
#include <sched.h>
#include <sys/param.h>

#include "spec/harden/steps.h"
#include "spec/mount_options.h"

static void add_unchanged(struct arena *arena, struct spec_id_mappings *out,
			  const struct spec_id_mapping *range, uint64_t from, uint64_t to)
{
	from = MAX(from, range->container_id);
	to = MIN(to, (uint64_t)range->container_id + range->size);
	if (from < to)
		*list_push(arena, out) = (struct spec_id_mapping){ (uint32_t)from, (uint32_t)from,
								   (uint32_t)(to - from) };
}

/* "own" is the ids that the runtime has to give; empty for all. */
static struct spec_id_mappings swap(struct arena *arena, struct spec_id_mappings own, uint32_t a,
				    uint32_t b)
{
	struct spec_id_mapping all = { 0, 0, UINT32_MAX };
	struct spec_id_mappings swapped = { 0 };
	uint64_t low = MIN(a, b);
	uint64_t high = MAX(a, b);

	if (!own.count)
		own = (struct spec_id_mappings){ &all, 1 };
	*list_push(arena, &swapped) = (struct spec_id_mapping){ a, b, 1 };
	if (a != b)
		*list_push(arena, &swapped) = (struct spec_id_mapping){ b, a, 1 };
	list_for_each (range, &own) {
		add_unchanged(arena, &swapped, range, 0, low);
		add_unchanged(arena, &swapped, range, low + 1, high);
		add_unchanged(arena, &swapped, range, high + 1, UINT32_MAX);
	}
	return swapped;
}

struct owner harden_task_owner(const struct plan *plan)
{
	const struct spec_user *user = &plan->spec.process->user;
	struct owner owner = { user->uid, user->gid };

	spec_map_id(&plan->inner_uids, user->uid, &owner.uid);
	spec_map_id(&plan->inner_gids, user->gid, &owner.gid);
	return owner;
}

/* The task's ids as the runtime sees them. */
static bool outer_ids(const struct plan *plan, struct owner *outer)
{
	struct owner task = harden_task_owner(plan);

	return spec_map_id(&plan->spec.os.uid_mappings, task.uid, &outer->uid) &&
	       spec_map_id(&plan->spec.os.gid_mappings, task.gid, &outer->gid);
}

int harden_check_ids(const struct hardening *job, struct error *err)
{
	const struct host_facts *facts = job->facts;
	struct plan_warden *warden = job->plan->warden;
	const struct spec_user *user = &job->plan->spec.process->user;
	struct owner outer;
	uint32_t unused;

	if (!outer_ids(job->plan, &outer))
		return error_set(
			err, EINVAL,
			"the task runs as %u:%u, which its user namespace does not map; give "
			"it 65536 ids (--userns=auto:size=65536), or pass --user",
			user->uid, user->gid);
	if (outer.uid == 0 && !facts->rootless)
		return error_set(
			err, EINVAL,
			"linux.uidMappings makes uid %u the host's root; map it to another id",
			user->uid);
	if (outer.uid == warden->broker_id)
		warden->broker_id -= 2;
	if (!spec_map_id(&facts->own_uids, outer.uid, &unused) ||
	    !spec_map_id(&facts->own_uids, warden->broker_id, &unused))
		return error_set(
			err, ENOTSUP,
			"the user layer is missing: this user has too few subordinate ids; "
			"give it 65536 in /etc/subuid and /etc/subgid");
	return 0;
}

static int nest_user_namespace(const struct hardening *job, const struct source_facts *source,
			       struct error *err)
{
	const struct spec_user *user = &job->plan->spec.process->user;

	if (spec_find_namespace(&job->plan->spec, CLONE_NEWUSER)) {
		if (job->sandbox->waivers & WAIVE_IDMAP)
			return 0;
		return error_set(
			err, ENOTSUP,
			"the task's user does not own the workspace %s in its user namespace; "
			"drop --userns or --user, or add \"idmap\" to sandbox.waive",
			source->path);
	}
	job->plan->inner_uids = swap(job->arena, job->facts->own_uids, user->uid, source->uid);
	job->plan->inner_gids = swap(job->arena, job->facts->own_gids, user->gid, source->gid);
	harden_note(job, "user", "new files belong to the workspace's owner",
		    "a user namespace maps uid %u to %u", user->uid, source->uid);
	return 0;
}

int harden_ownership(const struct hardening *job, struct spec_mount *mount,
		     const struct source_facts *source, bool is_workspace, struct error *err)
{
	bool callers_own_idmap =
		mount_options_parse(job->arena, mount).features & MOUNT_IDMAP &&
		(mount->uid_mappings.count || job->plan->spec.os.uid_mappings.count);
	struct owner task = { 0 };

	outer_ids(job->plan, &task);
	if (callers_own_idmap ||
	    (source->uid == task.uid && (source->gid == task.gid || job->facts->rootless)))
		return 0;
	if (job->facts->rootless)
		return is_workspace ? nest_user_namespace(job, source, err) : 0;
	mount->uid_mappings = swap(job->arena, job->facts->own_uids, source->uid, task.uid);
	mount->gid_mappings = swap(job->arena, job->facts->own_gids, source->gid, task.gid);
	mount->idmap_optional = job->sandbox->waivers & WAIVE_IDMAP || source->uid == task.uid;
	harden_note(job, "user", "new files belong to the folder's owner", "%s is mapped to %u:%u",
		    mount->destination, source->uid, source->gid);
	return 0;
}
