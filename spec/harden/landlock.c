/* landlock.c: what the task may read and run. What it may write comes with each mount. */
#include "lib/landlock.h"
#include "spec/harden/steps.h"

static void allow(const struct hardening *job, const char *path, uint64_t rights)
{
	*list_push(job->arena, &job->plan->rules) = (struct plan_rule){ path, rights };
}

static void allow_all(const struct hardening *job, const struct strings *paths, uint64_t rights,
		      const char *verb)
{
	list_for_each (path, paths)
		allow(job, *path, rights);
	if (paths->count)
		harden_note(job, "landlock", arena_printf(job->arena, "sandbox.%s", verb),
			    "may %s only %s", verb, strings_join(job->arena, paths, ", "));
}

int harden_landlock(const struct hardening *job, struct error *err)
{
	const struct sandbox *sandbox = job->sandbox;

	if (!job->facts->landlock_abi) {
		if (!(sandbox->waivers & WAIVE_LANDLOCK))
			return error_set(
				err, ENOTSUP,
				"the Landlock layer is missing: boot Linux 5.15 or later with "
				"\"landlock\" in lsm=, or add \"landlock\" to sandbox.waive in "
				"the policy %s",
				job->policy->name);
		harden_note(job, "landlock", "the policy waives it", "not enforced");
		return 0;
	}
	job->plan->landlock_abi = job->facts->landlock_abi;
	harden_note(job, "landlock", "it holds even where a mount would not",
		    "writes only where a mount above is writable (ABI %d)",
		    job->facts->landlock_abi);
	allow(job, "/",
	      (sandbox->read.count ? 0U : LANDLOCK_READ) |
		      (sandbox->execute.count ? 0U : LANDLOCK_EXECUTE));
	allow_all(job, &sandbox->read, LANDLOCK_READ, "read");
	/* The kernel opens a program for reading when it runs it. */
	allow_all(job, &sandbox->execute, LANDLOCK_EXECUTE | LANDLOCK_READ_FILE, "execute");
	return 0;
}
