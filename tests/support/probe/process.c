/* process.c: actions on the probe's own processes, memory and files. */
#include "tests/support/probe/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Forks until it is refused or has enough children, and then ends them all. */
static long try_fork(char **args)
{
	long most = args[0] ? probe_number(args[0]) : 1000, children = 0;
	int gate[2], refusal = 0;
	char byte;

	if (pipe(gate) < 0)
		return -1;
	while (children < most && !refusal) {
		pid_t pid = fork();

		if (pid == 0) {
			close(gate[1]);
			_exit(read(gate[0], &byte, 1) != 0);
		}
		if (pid < 0)
			refusal = errno;
		else
			children++;
	}
	close(gate[1]);
	while (wait(NULL) > 0)
		continue;
	probe_note("after %ld children", children);
	errno = refusal;
	return refusal ? -1 : 0;
}

static long try_clone3(char **args)
{
	struct clone_args how = { .exit_signal = SIGCHLD };
	long pid = syscall(SYS_clone3, &how, sizeof(how));

	(void)args;
	if (pid == 0)
		_exit(0);
	return pid < 0 ? -1 : wait(NULL);
}

/* Traces a child of its own. */
static long try_ptrace(char **args)
{
	pid_t pid = fork();
	long result;

	(void)args;
	if (pid == 0)
		_exit(pause());
	if (pid < 0)
		return -1;
	result = ptrace(PTRACE_SEIZE, pid, NULL, NULL);
	kill(pid, SIGKILL);
	return result;
}

static long try_allocate(char **args)
{
	size_t size = (size_t)probe_number(args[0]) << 20;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return -1;
	memset(memory, 1, size);
	return 0;
}

static long try_read(char **args)
{
	return open(args[0], O_RDONLY | O_NONBLOCK | O_NOCTTY);
}

/* Makes the file if it is missing, and changes nothing in it. */
static long try_write(char **args)
{
	return open(args[0], O_WRONLY | O_CREAT | O_NONBLOCK | O_NOCTTY, 0644);
}

static long try_chmod(char **args)
{
	return chmod(args[1], (mode_t)probe_number(args[0]));
}

/* Exchanges two names again and again, for some seconds. */
static long try_swap(char **args)
{
	time_t end = time(NULL) + probe_number(args[2]);

	while (time(NULL) < end)
		if (renameat2(AT_FDCWD, args[0], AT_FDCWD, args[1], RENAME_EXCHANGE) < 0)
			return -1;
	return 0;
}

/* Waits to move a byte that never comes into a pipe. The kernel keeps the pipe locked meanwhile. */
static long try_splice(char **args)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
		return -1;
	return splice(ends[0], NULL, (int)probe_number(args[0]), NULL, 1, 0);
}

/* Notes the descriptors that the probe was started with. */
static long try_descriptors(char **args)
{
	char list[200] = "";
	size_t used = 0;

	(void)args;
	for (int fd = 0; fd < 4096 && used < sizeof(list) - 8; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			used += (size_t)snprintf(list + used, 8, used ? " %d" : "%d", fd);
	probe_note("%s", list);
	return 0;
}

const struct action process_actions[] = {
	{ "fork", "[MOST]", try_fork },
	{ "clone3", "", try_clone3 },
	{ "ptrace", "", try_ptrace },
	{ "allocate", "MEBIBYTES", try_allocate },
	{ "read", "PATH", try_read },
	{ "write", "PATH", try_write },
	{ "chmod", "MODE PATH", try_chmod },
	{ "swap", "PATH PATH SECONDS", try_swap },
	{ "descriptors", "", try_descriptors },
	{ "splice", "FD", try_splice },
	{ 0 },
};
