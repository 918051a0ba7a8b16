#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "hooks/lifecycle.h"
#include "lib/file.h"
#include "runtime/seccomp/program.h"

static struct arena arena;
static struct spec_hook_list hooks;
static struct error err;
static char *log_path;

static int set_up(void **state)
{
	(void)state;
	hooks = (struct spec_hook_list){ 0 };
	log_path = arena_strdup(&arena, "/tmp/fortrun-hook.XXXXXX");
	return close(mkstemp(log_path));
}

static int tear_down(void **state)
{
	(void)state;
	return unlink(log_path);
}

/* The script finds the log's path in $LOG. */
static struct spec_hook *add(const char *script)
{
	struct spec_hook *hook = list_push(&arena, &hooks);

	hook->path = "/bin/sh";
	strings_add(&arena, &hook->args, "my-hook");
	strings_add(&arena, &hook->args, "-c");
	strings_add(&arena, &hook->args, script);
	strings_add(&arena, &hook->env, arena_printf(&arena, "LOG=%s", log_path));
	return hook;
}

static const char *logged(void)
{
	struct slice text = { "" };

	assert_int_equal(file_load(&arena, AT_FDCWD, log_path, 1 << 20, &text, &err), 0);
	return text.ptr;
}

static int run(enum hooks_failure on_failure)
{
	return hooks_run(&hooks, "poststop", SLICE("{state}"), on_failure, &err);
}

static void hooks_run_in_order_with_their_own_args_and_env(void **state)
{
	(void)state;
	setenv("OURS", "leaked", 1);
	add("cat >>$LOG; echo \" $0$OURS\" >>$LOG");
	add("cat >>$LOG");
	assert_int_equal(run(HOOKS_STOP), 0);
	assert_string_equal(logged(), "{state} my-hook\n{state}");
}

static void a_failure_names_its_cause_and_stops_the_list(void **state)
{
	(void)state;
	add("echo out; printf 'no \\033[2Jdisk\\n' >&2; exit 3");
	add("echo second >$LOG");
	assert_int_equal(run(HOOKS_STOP), -1);
	assert_string_equal(err.text, "poststop hook /bin/sh: exited with status 3, after writing: "
				      "no \\x1b[2Jdisk");
	assert_string_equal(logged(), "");
}

static void going_on_reports_every_failure(void **state)
{
	(void)state;
	add("kill -TERM $$");
	add("")->path = "/no/such/hook";
	add("echo third >$LOG");
	assert_int_equal(run(HOOKS_GO_ON), -1);
	assert_string_equal(err.text,
			    "poststop hook /bin/sh: was killed by signal 15; poststop hook "
			    "/no/such/hook: execute: No such file or directory");
	assert_string_equal(logged(), "third\n");
}

static void a_timeout_kills_the_hook_and_its_children(void **state)
{
	int status = 0;

	(void)state;
	prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
	add("trap '' TERM; echo stuck >&2; sleep 600 & wait")->timeout =
		(struct maybe_i64){ true, 1 };
	assert_int_equal(run(HOOKS_STOP), -1);
	assert_non_null(strstr(err.text, "killed at its timeout of 1 s, after writing: stuck"));
	assert_true(wait(&status) > 0);
	assert_int_equal(WTERMSIG(status), SIGKILL);
}

static void large_state_and_output_do_not_block(void **state)
{
	struct slice large = { arena_alloc(&arena, 3000000), 3000000 };

	(void)state;
	add("true");
	add("exec <&-; seq 100000");
	add("seq 100000; seq 100000 >&2; wc -c >$LOG; exit 1");
	assert_int_equal(hooks_run(&hooks, "prestart", large, HOOKS_STOP, &err), -1);
	assert_non_null(strstr(err.text, "100000"));
	assert_string_equal(logged(), "3000000\n");
}

static void a_daemon_that_keeps_the_pipes_is_left_running(void **state)
{
	(void)state;
	add("sleep 600 & echo $! >$LOG");
	assert_int_equal(run(HOOKS_STOP), 0);
	assert_int_equal(kill((pid_t)strtol(logged(), NULL, 10), SIGKILL), 0);
}

/* As in a task's init: no standard streams, blocked signals, and a filter without pidfd_open. */
static int run_as_init(void)
{
	struct spec_seccomp profile = { .default_action = SECCOMP_RET_ALLOW };
	struct spec_seccomp_rule *rule = list_push(&arena, &profile.syscalls);
	struct filter_program program;
	sigset_t all;
	int listener;

	rule->action = SECCOMP_RET_ERRNO;
	strings_add(&arena, &rule->names, "pidfd_open");
	strings_add(&arena, &rule->names, "close_range");
	if (filter_program_get(&arena, &profile, GUARD_KERNEL, "/dev/null", &program, &err) < 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    filter_program_load(&program, &listener, &err) < 0 || dup2(0, 9) < 0)
		return 2;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	for (int fd = 0; fd < 3; fd++)
		close(fd);
	return run(HOOKS_STOP) < 0 || dup(9) != 0;
}

static void a_hook_inherits_no_descriptor_or_signal_mask(void **state)
{
	pid_t child;
	int status = -1;

	(void)state;
	add("cat >$LOG; exec grep SigBlk /proc/self/status >>$LOG");
	add("exec ls /proc/self/fd >>$LOG");
	child = fork();
	if (child == 0)
		_exit(run_as_init());
	waitpid(child, &status, 0);
	assert_int_equal(status, 0);
	assert_string_equal(logged(), "{state}SigBlk:\t0000000000000000\n0\n1\n2\n3\n");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(hooks_run_in_order_with_their_own_args_and_env),
		TEST(a_failure_names_its_cause_and_stops_the_list),
		TEST(going_on_reports_every_failure),
		TEST(a_timeout_kills_the_hook_and_its_children),
		TEST(large_state_and_output_do_not_block),
		TEST(a_daemon_that_keeps_the_pipes_is_left_running),
		TEST(a_hook_inherits_no_descriptor_or_signal_mask),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
