/* The cache, the flags, and loading into the real kernel. */
#include "tests/unit/runtime/seccomp/filter.h"

#include <glob.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/file.h"
#include "runtime/seccomp/cache.h"
#include "runtime/seccomp/guard.h"
#include "runtime/seccomp/program.h"

static struct arena arena;
static char *top, *folder;

static glob_t entries(void)
{
	glob_t found = { 0 };
	char **paths;

	glob(arena_printf(&arena, "%s/*", folder), 0, NULL, &found);
	paths = arena_array(&arena, found.gl_pathc + 1, sizeof(*paths));
	for (size_t i = 0; i < found.gl_pathc; i++)
		paths[i] = arena_strdup(&arena, found.gl_pathv[i]);

	glob_t copy = { found.gl_pathc, paths };

	globfree(&found);
	return copy;
}

static int make_folder(void **state)
{
	(void)state;
	top = mkdtemp(arena_strdup(&arena, "/tmp/fortrun-filters.XXXXXX"));
	folder = arena_printf(&arena, "%s/cache", top);
	return top ? 0 : -1;
}

static int remove_folder(void **state)
{
	(void)state;
	for (char **path = entries().gl_pathv; *path; path++)
		unlink(*path);
	rmdir(folder);
	return rmdir(top);
}

static struct filter_program get(const char *json, unsigned guards)
{
	struct filter_program program = { 0 };
	struct error err;

	if (filter_program_get(&arena, json ? profile_from(&arena, json) : NULL, guards, folder,
			       &program, &err) < 0)
		fail_msg("%s", err.text);
	return program;
}

static const char *refusing_getppid(unsigned code)
{
	/* clang-format off */
	return arena_printf(&arena, JSON({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [
		{"names": ["getppid"], "action": "SCMP_ACT_ERRNO", "errnoRet": %u}]}), code);
	/* clang-format on */
}

static void assert_same(struct filter_program a, struct filter_program b)
{
	assert_int_equal(a.len, b.len);
	assert_memory_equal(a.code, b.code, a.len * sizeof(*a.code));
}

static ino_t inode_of(const char *path)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	return status.st_ino;
}

static void a_second_start_reads_the_cache(void **state)
{
	struct filter_program first = get(refusing_getppid(5), GUARD_KERNEL);
	const char *entry = entries().gl_pathv[0];
	ino_t inode = inode_of(entry);

	(void)state;
	assert_same(get(refusing_getppid(5), GUARD_KERNEL), first);
	assert_int_equal(inode_of(entry), inode);
	get(refusing_getppid(6), GUARD_KERNEL);
	get(refusing_getppid(5), GUARD_KERNEL | GUARD_SETID);
	get(refusing_getppid(5), 0);
	assert_int_equal(entries().gl_pathc, 4);
}

static void a_damaged_entry_is_rebuilt(void **state)
{
	struct filter_program first = get(refusing_getppid(5), 0);
	const char *entry = entries().gl_pathv[0];
	struct slice good, now;
	struct error err;

	(void)state;
	assert_int_equal(file_load(&arena, AT_FDCWD, entry, 1 << 16, &good, &err), 0);

	char *flipped = arena_strndup(&arena, good.ptr, good.len);
	struct slice damaged[] = { { flipped, good.len },
				   slice_head(good, good.len - 8),
				   slice_head(good, 32),
				   SLICE("") };

	flipped[good.len - 2] ^= 1;
	for (size_t i = 0; i < COUNT_OF(damaged); i++) {
		assert_int_equal(file_replace(AT_FDCWD, entry, damaged[i], 0600, FILE_CACHED, &err),
				 0);
		assert_same(get(refusing_getppid(5), 0), first);
		assert_int_equal(file_load(&arena, AT_FDCWD, entry, 1 << 16, &now, &err), 0);
		assert_true(slice_equal(now, good));
	}
}

static void the_cache_is_bounded_and_optional(void **state)
{
	struct filter_program program;
	struct error err;

	(void)state;
	for (unsigned code = 1; code < FILTER_CACHE_MAX_ENTRIES + 10; code++)
		get(refusing_getppid(code), 0);
	assert_int_equal(entries().gl_pathc, FILTER_CACHE_MAX_ENTRIES);
	assert_int_equal(
		filter_program_get(&arena, NULL, GUARD_KERNEL, "/dev/null/x", &program, &err), 0);
	assert_same(program, get(NULL, GUARD_KERNEL));
}

static void a_filter_has_one_listener(void **state)
{
	/* clang-format off */
	const char *notifying = JSON({"defaultAction": "SCMP_ACT_ALLOW", "listenerPath": "/s",
		"syscalls": [{"names": ["getppid"], "action": "SCMP_ACT_NOTIFY"}]});
	/* clang-format on */
	struct filter_program theirs = get(notifying, GUARD_KERNEL);
	struct sock_fprog code = { (unsigned short)theirs.len, theirs.code };
	struct seccomp_data call = { SYS_getppid, guard_machine() };

	(void)state;
	assert_true(theirs.has_listener);
	assert_int_equal(filter_run(&code, &call).result, SECCOMP_RET_USER_NOTIF);
	call.nr = SYS_mount;
	assert_int_equal(filter_run(&code, &call).result, SECCOMP_RET_ERRNO | EPERM);
	call.nr = SYS_connect;
	assert_int_equal(filter_run(&code, &call).result, SECCOMP_RET_ALLOW);
	assert_true(get(NULL, GUARD_KERNEL).has_listener);
	assert_false(get(refusing_getppid(5), 0).has_listener);
	assert_int_equal(get(NULL, 0).len, 0);
}

/* Runs in a child, and returns the number of the step that went wrong. */
static int load_and_answer(const struct filter_program *program)
{
	struct seccomp_notif request = { 0 };
	struct error err;
	int listener, status;

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    filter_program_load(program, &listener, &err) < 0)
		return 1;
	if (syscall(SYS_getppid) != -1 || errno != EIO)
		return 2;
	if (!program->has_listener)
		return listener == -1 ? 0 : 3;
	if (fork() == 0)
		_exit(syscall(SYS_bpf, 0, NULL, 0) < 0 ? errno : 0);
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
		return 4;

	struct seccomp_notif_resp answer = { request.id, 0, -guard_explain(&request.data).error };

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer) < 0 || wait(&status) < 0)
		return 5;
	return WEXITSTATUS(status) == EPERM ? 0 : 6;
}

static void the_kernel_takes_the_program_with_every_flag(void **state)
{
	/* clang-format off */
	const char *json = JSON({"defaultAction": "SCMP_ACT_ALLOW",
		"flags": ["SECCOMP_FILTER_FLAG_TSYNC", "SECCOMP_FILTER_FLAG_SPEC_ALLOW",
			  "SECCOMP_FILTER_FLAG_LOG", "SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV"],
		"syscalls": [{"names": ["getppid"], "action": "SCMP_ACT_ERRNO", "errnoRet": 5}]});
	/* clang-format on */
	struct filter_program programs[] = { get(json, 0), get(json, GUARD_KERNEL | GUARD_SETID),
					     get(json, GUARD_KERNEL) };

	(void)state;
	programs[2].wished_flags = 1U << 30; /* as on a kernel that lacks the flag */
	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		int status = -1;

		if (fork() == 0)
			_exit(load_and_answer(&programs[i]));
		wait(&status);
		assert_int_equal(status, 0);
	}
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)
	const struct CMUnitTest tests[] = {
		TEST(a_second_start_reads_the_cache),
		TEST(a_damaged_entry_is_rebuilt),
		TEST(the_cache_is_bounded_and_optional),
		TEST(a_filter_has_one_listener),
		TEST(the_kernel_takes_the_program_with_every_flag),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
