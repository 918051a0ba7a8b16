#include "tests/unit/runtime/seccomp/filter.h"

#include "lib/buffer.h"

#define ALLOWING "{\"defaultAction\": \"SCMP_ACT_ALLOW\", "
#define RULE(rule) ALLOWING "\"syscalls\": [{\"names\": [\"read\"], " rule "}]}"
#define ARG(arg) RULE("\"action\": \"SCMP_ACT_KILL\", \"args\": [{" arg "}]")

static void assert_refused(const char *json, const char *message)
{
	auto_arena struct arena arena = { 0 };
	struct spec_seccomp *profile;
	struct error err = { 0 };

	if (profile_try(&arena, json, &profile, &err) == 0 || !strstr(err.text, message))
		fail_msg("%.200s\ngave \"%s\", not \"%s\"", json, err.text, message);
}

static void a_mistake_is_refused_by_name(void **state)
{
	static const char *const cases[][2] = {
		{ "{}", "needs the key \"defaultAction\"" },
		{ "{\"defaultAction\": \"ALLOW\"}", "is not one of: SCMP_ACT_ALLOW" },
		{ ALLOWING "\"defaultErrnoRet\": 1}",
		  "defaultErrnoRet: SCMP_ACT_ALLOW returns no errno" },
		{ ALLOWING "\"architectures\": [\"amd64\"]}", "architectures[0]: \"amd64\"" },
		{ ALLOWING "\"flags\": [\"SECCOMP_FILTER_FLAG_NEW_LISTENER\"]}", "flags[0]" },
		{ ALLOWING "\"listenerMetadata\": \"m\"}", "listenerMetadata needs listenerPath" },
		{ RULE("\"action\": \"SCMP_ACT_NOTIFY\""), "SCMP_ACT_NOTIFY needs listenerPath" },
		{ RULE("\"action\": \"SCMP_ACT_ERRNO\", \"errnoRet\": 65537"),
		  "syscalls[0].errnoRet: must be from 0 to 4094" },
		{ RULE("\"action\": \"SCMP_ACT_ERRNO\", \"errnoRet\": \"1\""), "must be a number" },
		{ ARG("\"index\": 6, \"value\": 0, \"op\": \"SCMP_CMP_EQ\""),
		  "syscalls[0].args[0].index: must be from 0 to 5" },
		{ ARG("\"index\": 0, \"value\": 0"), "needs the key \"op\"" },
		{ ALLOWING "\"listenerPath\": \"/s\", \"syscalls\": [{\"names\": [\"sendmsg\"], "
			   "\"action\": \"SCMP_ACT_NOTIFY\"}]}",
		  "cannot apply to sendmsg" },
		{ "{\"defaultAction\": \"SCMP_ACT_NOTIFY\", \"listenerPath\": \"/s\"}",
		  "cannot apply to sendmsg" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_refused(cases[i][0], cases[i][1]);
}

static void assert_repeats_refused(const char *before, const char *item, size_t count,
				   const char *after, const char *message)
{
	auto_buffer struct buffer json = BUFFER_MAX(1 << 20);

	buffer_printf(&json, ALLOWING "\"syscalls\": [%s%s", before, item);
	for (size_t i = 0; i < count; i++)
		buffer_printf(&json, ",%s", item);
	buffer_printf(&json, "%s]}", after);
	assert_refused(buffer_text(&json), message);
}

static void a_profile_past_a_limit_is_refused(void **state)
{
	(void)state;
	assert_repeats_refused("", "{\"names\": [], \"action\": \"SCMP_ACT_LOG\"}",
			       SPEC_SECCOMP_MAX_RULES, "", "more than 1024 rules");
	assert_repeats_refused("{\"action\": \"SCMP_ACT_LOG\", \"names\": [", "\"read\"",
			       SPEC_SECCOMP_MAX_NAMES, "]}", "more than 4096 names");
	assert_repeats_refused("{\"action\": \"SCMP_ACT_LOG\", \"names\": [], \"args\": [",
			       "{\"index\": 0, \"value\": 0, \"op\": \"SCMP_CMP_EQ\"}",
			       SPEC_SECCOMP_MAX_ARGS, "]}", "more than 16 args");
}

static void everything_but_sendmsg_may_notify(void **state)
{
	auto_arena struct arena arena = { 0 };
	const struct spec_seccomp *profile = profile_from(
		&arena,
		"{\"defaultAction\": \"SCMP_ACT_NOTIFY\", \"listenerPath\": \"/s\", "
		"\"syscalls\": [{\"names\": [\"sendmsg\"], \"action\": \"SCMP_ACT_ALLOW\"}]}");

	(void)state;
	assert_true(spec_seccomp_notifies(profile));
	assert_string_equal(profile->listener_path, "/s");
	assert_false(
		spec_seccomp_notifies(profile_from(&arena, RULE("\"action\": \"SCMP_ACT_LOG\""))));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_mistake_is_refused_by_name),
		cmocka_unit_test(a_profile_past_a_limit_is_refused),
		cmocka_unit_test(everything_but_sendmsg_may_notify),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
