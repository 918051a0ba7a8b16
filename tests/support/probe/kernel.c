/* kernel.c: actions that reach for the kernel's privileged or rarely needed interfaces. */
#include "tests/support/probe/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/keyctl.h>
#include <linux/openat2.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static long try_mount(char **args)
{
	return mount("probe", args[0] ? args[0] : "/tmp", "tmpfs", 0, NULL);
}

static long try_bpf(char **args)
{
	static const struct bpf_insn return_zero[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr attr;

	(void)args;
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insn_cnt = 2;
	attr.insns = (uintptr_t)return_zero;
	attr.license = (uintptr_t) "";
	return syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

/* The bytes are no module, so a call that gets through ends in ENOEXEC, or ENOSYS. */
static long try_module(char **args)
{
	static const char image[128] = "not a module";

	(void)args;
	return syscall(SYS_init_module, image, sizeof(image), "");
}

/* The flags are not valid, so a call that gets through ends in EINVAL, or ENOSYS. */
static long try_kexec(char **args)
{
	(void)args;
	return syscall(SYS_kexec_load, 0, 0, NULL, 0xfff0);
}

static long try_userns(char **args)
{
	(void)args;
	return unshare(CLONE_NEWUSER);
}

static long try_keyring(char **args)
{
	(void)args;
	return syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, KEY_SPEC_PROCESS_KEYRING, 1);
}

static long try_perf(char **args)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.exclude_kernel = 1,
	};

	(void)args;
	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

static long try_userfaultfd(char **args)
{
	(void)args;
	return syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
}

static long try_io_uring(char **args)
{
	struct io_uring_params params = { 0 };

	(void)args;
	return syscall(SYS_io_uring_setup, 1, &params);
}

static long try_openat2(char **args)
{
	struct open_how how = { .flags = O_PATH };

	(void)args;
	return syscall(SYS_openat2, AT_FDCWD, "/", &how, sizeof(how));
}

static long try_tiocsti(char **args)
{
	(void)args;
	return ioctl(STDIN_FILENO, TIOCSTI, " ");
}

static long try_listener(char **args)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

	(void)args;
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
		       &(struct sock_fprog){ 1, &allow });
}

/* A 64-bit program can make the system calls of i386 too. */
static long try_i386(char **args)
{
	long result = -ENOSYS;

#ifdef __x86_64__
	__asm__ volatile("int $0x80"
			 : "=a"(result)
			 : "a"(probe_number(args[0])), "b"(probe_number(args[1])), "c"(1), "d"(0)
			 : "memory", "r8", "r9", "r10", "r11");
#endif
	(void)args;
	errno = (int)-result;
	return (int)result;
}

static long try_syscall(char **args)
{
	long words[7] = { 0 };

	for (size_t i = 0; i < 7 && args[i]; i++)
		words[i] = probe_number(args[i]);
	return syscall(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
}

/* Executes a program that gets ENOSYS from one system call, as on an older kernel. */
static long try_without(char **args)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)probe_number(args[0]), 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(code) / sizeof(*code), code };

	if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) < 0)
		return -1;
	return execv(args[1], args + 1);
}

const struct action kernel_actions[] = {
	{ "mount", "[DIR]", try_mount },
	{ "bpf", "", try_bpf },
	{ "module", "", try_module },
	{ "kexec", "", try_kexec },
	{ "userns", "", try_userns },
	{ "keyring", "", try_keyring },
	{ "perf", "", try_perf },
	{ "userfaultfd", "", try_userfaultfd },
	{ "io_uring", "", try_io_uring },
	{ "openat2", "", try_openat2 },
	{ "tiocsti", "", try_tiocsti },
	{ "listener", "", try_listener },
	{ "i386", "NUMBER ARGUMENT", try_i386 },
	{ "syscall", "NUMBER [ARGUMENT...]", try_syscall },
	{ "without", "NUMBER PROGRAM [ARGUMENT...]", try_without },
	{ 0 },
};
