#include "runtime/seccomp/profile.h"

#include <ctype.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/mman.h>

#include "lib/file.h"

enum {
	MAX_INSTRUCTIONS = 4 * BPF_MAXINSNS
};

static uint32_t result_of(int action, struct maybe_u64 errno_ret)
{
	if (action != SECCOMP_RET_ERRNO && action != SECCOMP_RET_TRACE)
		return (uint32_t)action;
	return (uint32_t)action | (errno_ret.set ? (uint32_t)errno_ret.value : EPERM);
}

/* One that libseccomp does not know, or whose byte order is not ours (EDOM), is left out: its calls
 * then end the process, if this machine can make them at all. */
static int add_architecture(scmp_filter_ctx filter, const char *name, struct error *err)
{
	struct slice suffix = slice_of(name);
	char lower[32] = "";

	slice_strip_prefix(&suffix, "SCMP_ARCH_");
	slice_copy(suffix, lower, sizeof(lower));
	for (size_t i = 0; lower[i]; i++)
		lower[i] = (char)tolower(lower[i]);

	uint32_t token = seccomp_arch_resolve_name(lower);
	int code = token ? -seccomp_arch_add(filter, token) : 0;

	if (code && code != EEXIST && code != EDOM)
		return error_set(err, code, "architecture %s: %s", name, strerror(code));
	return 0;
}

static bool repeats_an_index(const struct spec_seccomp_rule *rule)
{
	unsigned seen = 0;

	list_for_each (arg, &rule->args) {
		if (seen & 1U << arg->index)
			return true;
		seen |= 1U << arg->index;
	}
	return false;
}

/* All of a rule's args must hold. But libseccomp cannot test one argument twice, and profiles that
 * do so expect any one of the args to be enough. Returns an errno value. */
static int add_call(scmp_filter_ctx filter, const struct spec_seccomp_rule *rule, int number)
{
	struct scmp_arg_cmp tests[SPEC_SECCOMP_MAX_ARGS];
	uint32_t result = result_of(rule->action, rule->errno_ret);
	unsigned count = 0;
	int code = 0;

	list_for_each (arg, &rule->args)
		tests[count++] = (struct scmp_arg_cmp){ arg->index, (enum scmp_compare)arg->op,
							arg->value, arg->value_two };
	if (!repeats_an_index(rule))
		return -seccomp_rule_add_array(filter, result, number, count, tests);
	for (unsigned i = 0; i < count && !code; i++)
		code = -seccomp_rule_add_array(filter, result, number, 1, &tests[i]);
	return code;
}

/* A profile may be newer than libseccomp, so a name that it does not know is skipped. */
static int add_rule(scmp_filter_ctx filter, const struct spec_seccomp_rule *rule, struct error *err)
{
	list_for_each (name, &rule->names) {
		int number = seccomp_syscall_resolve_name(*name);
		int code = number == __NR_SCMP_ERROR ? 0 : add_call(filter, rule, number);

		if (code)
			return error_set(err, code, "%s: %s", *name,
					 code == EEXIST
						 ? "an earlier rule gives this call another action"
						 : strerror(code));
	}
	return 0;
}

static int export(struct arena *arena, scmp_filter_ctx filter, struct sock_fprog *out,
		  struct error *err)
{
	auto_buffer struct buffer code = BUFFER_MAX(MAX_INSTRUCTIONS * sizeof(struct sock_filter));
	auto_close int fd = memfd_create("seccomp", MFD_CLOEXEC);

	if (fd < 0)
		return error_errno(err, "memfd_create");
	errno = -seccomp_export_bpf(filter, fd);
	if (errno || lseek(fd, 0, SEEK_SET) < 0)
		return error_errno(err, "compile the profile");
	if (file_read_fd(fd, "the compiled profile", &code, err) < 0)
		return -1;
	out->len = (unsigned short)(code.len / sizeof(struct sock_filter));
	out->filter = memcpy(arena_alloc(arena, code.len), buffer_text(&code), code.len);
	return 0;
}

static void release(scmp_filter_ctx *filter)
{
	seccomp_release(*filter);
}

int profile_compile(struct arena *arena, const struct spec_seccomp *profile, struct sock_fprog *out,
		    struct error *err)
{
	uint32_t otherwise = result_of(profile->default_action, profile->default_errno_ret);
	SCOPED(release) scmp_filter_ctx filter = seccomp_init(otherwise);

	if (!filter)
		return error_set(err, EINVAL, "defaultAction: this kernel does not have %s",
				 choice_name(spec_seccomp_actions, profile->default_action));
	list_for_each (name, &profile->architectures)
		if (add_architecture(filter, *name, err) < 0)
			return -1;
	for (size_t i = 0; i < profile->syscalls.count; i++) {
		const struct spec_seccomp_rule *rule = &profile->syscalls.items[i];

		/* libseccomp refuses a rule that says what the default says. */
		if (result_of(rule->action, rule->errno_ret) != otherwise &&
		    add_rule(filter, rule, err) < 0)
			return error_wrap(err, "syscalls[%zu]", i);
	}
	return export(arena, filter, out, err);
}

static void describe_number(struct buffer *out, uint64_t number)
{
	buffer_add(out, (struct slice){ (const char *)&number, sizeof(number) });
}

static void describe_names(struct buffer *out, const struct strings *names)
{
	describe_number(out, names->count);
	list_for_each (name, names)
		buffer_add(out, (struct slice){ *name, strlen(*name) + 1 });
}

void profile_describe(const struct spec_seccomp *profile, struct buffer *out)
{
	const struct scmp_version *version = seccomp_version();

	buffer_printf(out, "libseccomp %u.%u.%u\n", version->major, version->minor, version->micro);
	describe_number(out, result_of(profile->default_action, profile->default_errno_ret));
	describe_names(out, &profile->architectures);
	list_for_each (rule, &profile->syscalls) {
		describe_names(out, &rule->names);
		describe_number(out, result_of(rule->action, rule->errno_ret));
		describe_number(out, rule->args.count);
		list_for_each (arg, &rule->args) {
			describe_number(out, arg->index);
			describe_number(out, (uint64_t)arg->op);
			describe_number(out, arg->value);
			describe_number(out, arg->value_two);
		}
	}
}
