/* Our program must answer every call as libseccomp's does. */
#include "tests/unit/runtime/seccomp/filter.h"

#include <linux/audit.h>
#include <seccomp.h>

#include "lib/file.h"
#include "runtime/seccomp/compile.h"
#include "runtime/seccomp/profile.h"

static const struct guard_setting no_guards = { 0 };
static const char *const architectures[] = { "SCMP_ARCH_X86_64", "SCMP_ARCH_X86", "SCMP_ARCH_X32",
					     "SCMP_ARCH_AARCH64", "SCMP_ARCH_ARM" };
static const uint32_t arches[] = { AUDIT_ARCH_X86_64, AUDIT_ARCH_I386, AUDIT_ARCH_AARCH64,
				   AUDIT_ARCH_ARM, AUDIT_ARCH_S390X };
static const uint64_t values[] = { 0,          1,           2,           8,
				   9,          16,          0x20000,     0x7fffffff,
				   0xffffffff, 0x100000000, 0x100000008, UINT64_MAX };

/* libseccomp 2.5.4 loses some nodes of its own on a few of the random profiles. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:^zmalloc$";
}

static unsigned short seed[3] = { 1, 2, 3 };

static size_t below(size_t limit)
{
	return (size_t)nrand48(seed) % limit;
}

#define ANY_OF(array) (array)[below(COUNT_OF(array))]

struct programs {
	struct sock_fprog theirs, ours;
	struct sock_fprog guards, guarded; /* the guards alone, and with the profile */
};

/* What would happen if the guards ran first and fell through into libseccomp's program. */
static uint32_t after_guards(const struct programs *programs, const struct seccomp_data *call,
			     uint32_t theirs)
{
	uint32_t guards = filter_run(&programs->guards, call).result;
	bool refused = theirs != SECCOMP_RET_ALLOW && theirs != SECCOMP_RET_LOG;

	if (guards == SECCOMP_RET_USER_NOTIF && guard_explain(call).verdict == GUARD_WATCHED &&
	    refused)
		return theirs;
	return guards == SECCOMP_RET_ALLOW ? theirs : guards;
}

static void assert_same_answer(const struct programs *programs, uint32_t arch, uint32_t number)
{
	struct seccomp_data call = { .nr = (int)number, .arch = arch };
	struct filter_run expected, got;
	size_t tries = 0;

	do {
		for (size_t i = 0; i < COUNT_OF(call.args); i++)
			call.args[i] = ANY_OF(values) + (below(4) ? 0 : below(3) - 1);
		expected = filter_run(&programs->theirs, &call);
		got = filter_run(&programs->ours, &call);
		if (got.result != expected.result || got.saw_arguments > expected.saw_arguments)
			fail_msg("arch %#x, call %#x: %#x, not %#x", arch, number, got.result,
				 expected.result);
		assert_int_equal(filter_run(&programs->guarded, &call).result,
				 after_guards(programs, &call, expected.result));
	} while (expected.saw_arguments && ++tries < 100);
}

static void assert_same_answers(const struct programs *programs)
{
	static const uint32_t edges[] = { 0xf0000, 0x3ffffffc, 0x7ffffffc, 0xfffffff8 };

	for (size_t i = 0; i < COUNT_OF(arches); i++) {
		for (uint32_t number = 0; number < 560; number++) {
			assert_same_answer(programs, arches[i], number);
			if (arches[i] == AUDIT_ARCH_X86_64)
				assert_same_answer(programs, arches[i], 0x40000000 | number);
		}
		for (uint32_t j = 0; j < COUNT_OF(edges) * 8; j++)
			assert_same_answer(programs, arches[i], edges[j / 8] + j % 8);
	}
}

static struct sock_fprog compile_and_compare(struct arena *arena,
					     const struct spec_seccomp *profile)
{
	struct guard_setting guards = { GUARD_KERNEL | GUARD_SETID, guard_machine(), true, true };
	struct programs programs = { 0 };
	struct error err;

	if (profile_compile(arena, profile, &programs.theirs, &err) < 0 ||
	    filter_compile(arena, profile, &no_guards, &programs.ours, &err) < 0 ||
	    filter_compile(arena, NULL, &guards, &programs.guards, &err) < 0 ||
	    filter_compile(arena, profile, &guards, &programs.guarded, &err) < 0)
		fail_msg("%s", err.text);
	assert_same_answers(&programs);
	return programs.ours;
}

static struct spec_seccomp_rule *add_random_rule(struct arena *arena, struct spec_seccomp *profile,
						 const char *name)
{
	static const int actions[] = { SECCOMP_RET_ALLOW, SECCOMP_RET_ALLOW, SECCOMP_RET_ALLOW,
				       SECCOMP_RET_ERRNO, SECCOMP_RET_LOG,   SECCOMP_RET_KILL };
	struct spec_seccomp_rule *rule = list_push(arena, &profile->syscalls);

	strings_add(arena, &rule->names, name);
	rule->action = ANY_OF(actions);
	rule->errno_ret = (struct maybe_u64){ below(2), 1 + below(3) };
	return rule;
}

static struct spec_seccomp random_profile(struct arena *arena)
{
	struct spec_seccomp profile = {
		.default_action = below(2) ? SECCOMP_RET_ERRNO : SECCOMP_RET_ALLOW,
	};
	size_t density = 1 + below(12);

	for (size_t i = 0; i < COUNT_OF(architectures); i++)
		if (below(2))
			strings_add(arena, &profile.architectures, architectures[i]);
	for (int number = 0; number < 260; number++) {
		auto_free char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_AARCH64, number);

		if (!name || below(density))
			continue;

		struct spec_seccomp_rule *rule =
			add_random_rule(arena, &profile, arena_strdup(arena, name));

		for (size_t count = below(6) ? 0 : 1 + below(3); count > 0; count--)
			*list_push(arena, &rule->args) = (struct spec_seccomp_arg){
				.index = (uint32_t)below(6),
				.value = ANY_OF(values),
				.value_two = ANY_OF(values),
				.op = spec_seccomp_operators[below(7)].value,
			};
	}
	return profile;
}

static void random_profiles_keep_their_meaning(void **state)
{
	size_t longest = 0;

	(void)state;
	for (size_t round = 0; round < 30; round++) {
		auto_arena struct arena arena = { 0 };
		struct spec_seccomp profile = random_profile(&arena);
		size_t len = compile_and_compare(&arena, &profile).len;

		longest = len > longest ? len : longest;
	}
	assert_true(longest > 2 * UINT8_MAX); /* or no jump needed a relay */
}

static void podmans_profile_becomes_a_short_search(void **state)
{
	auto_arena struct arena arena = { 0 };
	struct slice text;
	struct error err;

	(void)state;
	if (file_load(&arena, AT_FDCWD, "/usr/share/containers/seccomp.json", 1 << 20, &text,
		      &err) < 0) {
		print_message("needs Podman's profile: %s\n", err.text);
		arena_clear(&arena);
		skip();
	}

	struct spec_seccomp *profile = profile_from(&arena, text.ptr);

	for (size_t i = 0; i < 3; i++)
		strings_add(&arena, &profile->architectures, architectures[i]);

	struct sock_fprog program = compile_and_compare(&arena, profile);

	assert_in_range(program.len, 1, 320);
	for (struct seccomp_data call = { .arch = AUDIT_ARCH_X86_64 }; call.nr < 470; call.nr++)
		assert_in_range(filter_run(&program, &call).steps, 1, 32);
}

static uint32_t answer(const char *json, const char *name, uint64_t first, uint64_t second)
{
	auto_arena struct arena arena = { 0 };
	struct sock_fprog program = compile_and_compare(&arena, profile_from(&arena, json));
	struct seccomp_data call = {
		seccomp_syscall_resolve_name(name), seccomp_arch_native(), 0, { first, second }
	};

	return filter_run(&program, &call).result;
}

static void errnos_are_honoured_and_useless_rules_skipped(void **state)
{
	/* clang-format off */
	const char *json = JSON({"defaultAction": "SCMP_ACT_ERRNO", "defaultErrnoRet": 38,
		"architectures": ["SCMP_ARCH_S390X", "SCMP_ARCH_M68K"], "syscalls": [
		{"names": ["not_invented_yet", "read"], "action": "SCMP_ACT_ALLOW"},
		{"names": ["clone3"], "action": "SCMP_ACT_ERRNO", "errnoRet": 38},
		{"names": ["write"], "action": "SCMP_ACT_ERRNO"},
		{"names": ["close"], "action": "SCMP_ACT_ERRNO", "errnoRet": 0},
		{"names": ["dup"], "action": "SCMP_ACT_TRACE", "errnoRet": 7}]});
	/* clang-format on */

	(void)state;
	assert_int_equal(answer(json, "read", 0, 0), SECCOMP_RET_ALLOW);
	assert_int_equal(answer(json, "clone3", 0, 0), SECCOMP_RET_ERRNO | ENOSYS);
	assert_int_equal(answer(json, "getpid", 0, 0), SECCOMP_RET_ERRNO | ENOSYS);
	assert_int_equal(answer(json, "write", 0, 0), SECCOMP_RET_ERRNO | EPERM);
	assert_int_equal(answer(json, "close", 0, 0), SECCOMP_RET_ERRNO);
	assert_int_equal(answer(json, "dup", 0, 0), SECCOMP_RET_TRACE | 7);
}

static void args_must_all_hold_unless_an_index_repeats(void **state)
{
	/* clang-format off */
	const char *json = JSON({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [
		{"names": ["read"], "action": "SCMP_ACT_TRAP", "args": [
			{"index": 0, "value": 1, "op": "SCMP_CMP_EQ"},
			{"index": 1, "value": 6, "valueTwo": 2, "op": "SCMP_CMP_MASKED_EQ"}]},
		{"names": ["write"], "action": "SCMP_ACT_TRAP", "args": [
			{"index": 0, "value": 1, "op": "SCMP_CMP_EQ"},
			{"index": 0, "value": 18446744073709551615, "op": "SCMP_CMP_EQ"}]}]});
	/* clang-format on */

	(void)state;
	assert_int_equal(answer(json, "read", 1, 3), SECCOMP_RET_TRAP);
	assert_int_equal(answer(json, "read", 1, 6), SECCOMP_RET_ALLOW);
	assert_int_equal(answer(json, "read", 0, 3), SECCOMP_RET_ALLOW);
	assert_int_equal(answer(json, "write", 1, 0), SECCOMP_RET_TRAP);
	assert_int_equal(answer(json, "write", UINT64_MAX, 0), SECCOMP_RET_TRAP);
	assert_int_equal(answer(json, "write", 2, 0), SECCOMP_RET_ALLOW);
}

static void a_filter_too_long_for_the_kernel_is_refused(void **state)
{
	auto_arena struct arena arena = { 0 };
	struct spec_seccomp profile = { .default_action = SECCOMP_RET_ALLOW };
	struct sock_fprog program;
	struct error err;

	(void)state;
	for (int number = 0; number < 260; number++) {
		auto_free char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);
		struct spec_seccomp_rule *rule = list_push(&arena, &profile.syscalls);

		strings_add(&arena, &rule->names, arena_strdup(&arena, name ? name : "none"));
		for (uint32_t index = 0; index < 6; index++)
			*list_push(&arena, &rule->args) =
				(struct spec_seccomp_arg){ index, (uint64_t)number, 0,
							   SCMP_CMP_EQ };
	}
	assert_int_equal(filter_compile(&arena, &profile, &no_guards, &program, &err), -1);
	assert_non_null(strstr(err.text, "the kernel takes 4096"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_profiles_keep_their_meaning),
		cmocka_unit_test(podmans_profile_becomes_a_short_search),
		cmocka_unit_test(errnos_are_honoured_and_useless_rules_skipped),
		cmocka_unit_test(args_must_all_hold_unless_an_index_repeats),
		cmocka_unit_test(a_filter_too_long_for_the_kernel_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
