#include "runtime/seccomp/compile.h"

#include <sys/utsname.h>

#include "runtime/seccomp/assemble.h"
#include "runtime/seccomp/profile.h"
#include "runtime/seccomp/specialise.h"

struct compilation {
	struct decision_graph graph;
	struct sock_fprog profile;
	const struct guard_setting *guard;
	struct span *arch; /* that is being decided */
};

static const struct decision *decide_call(void *context, struct span *number)
{
	struct compilation *job = context;
	const struct decision *decision = specialise(&job->graph, &job->profile, job->arch, number);

	if (!job->guard->guards)
		return decision;
	return guard_decide(&job->graph, job->guard, job->arch, number, decision);
}

static const struct decision *decide_arch(void *context, struct span *arch)
{
	struct compilation *job = context;

	job->arch = arch;
	return decision_search(&job->graph, OPERAND(nr), decide_call, job);
}

int filter_compile(struct arena *arena, const struct spec_seccomp *profile,
		   const struct guard_setting *guard, struct sock_fprog *out, struct error *err)
{
	struct sock_filter allow_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	auto_arena struct arena scratch = { 0 };
	struct compilation job = { { &scratch }, { 1, &allow_all }, guard };

	if (profile && (profile_compile(&scratch, profile, &job.profile, err) < 0 ||
			specialise_check(&job.profile, err) < 0))
		return -1;
	return decision_assemble(
		arena, decision_search(&job.graph, OPERAND(arch), decide_arch, &job), out, err);
}

void filter_describe(const struct spec_seccomp *profile, const struct guard_setting *guard,
		     struct buffer *out)
{
	struct utsname kernel = { 0 };

	uname(&kernel);
	buffer_printf(out, "%s\n%s\n%s\n%s\n", PACKAGE_STRING, kernel.release, kernel.version,
		      kernel.machine);
	guard_describe(guard, out);
	if (profile)
		profile_describe(profile, out);
}
