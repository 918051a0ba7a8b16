/* process.c: a process with no privilege of any kind. */
#include <linux/sched.h>
#include <sys/resource.h>

#include "spec/harden/steps.h"

static void demote_root(const struct hardening *job, struct spec_user *user)
{
	struct numbers groups = { 0 };

	user->uid = TASK_NOBODY;
	if (user->gid == 0)
		user->gid = TASK_NOBODY;
	list_for_each (gid, &user->additional_gids)
		if (*gid != 0)
			*list_push(job->arena, &groups) = *gid;
	user->additional_gids = groups;
	harden_note(job, "user", "a task is never root", "uid 0 becomes %d", TASK_NOBODY);
}

/* With any other value, given or inherited, the task could turn real-time scheduling on itself. */
static void zero_rtprio_limit(const struct hardening *job, struct spec_process *process,
			      const char *why)
{
	struct spec_rlimits kept = { 0 };

	list_for_each (limit, &process->rlimits) {
		if (limit->type != RLIMIT_RTPRIO)
			*list_push(job->arena, &kept) = *limit;
		else if (limit->hard)
			harden_note(job, "cgroup", why, "RLIMIT_RTPRIO is 0");
	}
	*list_push(job->arena, &kept) = (struct spec_rlimit){ RLIMIT_RTPRIO, 0, 0 };
	process->rlimits = kept;
}

/* Real-time scheduling is outside the cgroup's CPU limit. */
static void drop_priorities(const struct hardening *job, struct spec_process *process)
{
	const struct spec_scheduler *scheduler = process->scheduler;
	const char *why = "it would escape the task's limits";

	zero_rtprio_limit(job, process, why);
	if (scheduler && scheduler->policy != SCHED_NORMAL && scheduler->policy != SCHED_BATCH &&
	    scheduler->policy != SCHED_IDLE) {
		process->scheduler = NULL;
		harden_note(job, "cgroup", why, "left out real-time scheduling");
	}
	if (process->io_priority && process->io_priority->class == IO_CLASS_REALTIME) {
		process->io_priority = NULL;
		harden_note(job, "cgroup", why, "left out real-time I/O priority");
	}
	if (process->oom_score_adj.set && process->oom_score_adj.value <= -1000) {
		process->oom_score_adj.value = -999;
		harden_note(job, "cgroup", why, "left out the exemption from the OOM killer");
	}
}

void harden_process(const struct hardening *job, struct spec_process *process)
{
	if (process->user.uid == 0)
		demote_root(job, &process->user);
	process->capabilities = arena_alloc(job->arena, sizeof(*process->capabilities));
	process->no_new_privileges = true;
	harden_note(job, "user", "a task has no privileges", "no capabilities, and no_new_privs");
	drop_priorities(job, process);
}

/* "/" is what an image without a WORKDIR gets, and nothing can be done there. A program that is
 * named by a relative path does depend on it. */
void harden_working_folder(const struct hardening *job, struct spec_process *process)
{
	const char *workspace = job->plan->services.workspace;
	const char *program = process->args.items[0];

	if (!workspace || strcmp(process->cwd, "/") != 0 ||
	    (program[0] != '/' && strchr(program, '/')))
		return;
	process->cwd = workspace;
	harden_note(job, "root", "the image names no other folder", "starts in %s", workspace);
}
