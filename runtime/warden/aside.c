/* aside.c: do in a child what the task could hold up for ever.
 *
 * A task can keep a pipe locked, by a splice that waits. Whoever then writes to that pipe, or is
 * the last to close one of its ends, waits too, and no signal ends that. */
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/child.h"
#include "runtime/warden/state.h"

enum {
	PATIENCE_MS = 1000
};

static void reap(pid_t *child)
{
	if (*child && waitpid(*child, NULL, (int)__WCLONE | WNOHANG) != 0)
		*child = 0;
}

bool aside_fork(pid_t *child, const int *keep, size_t keep_count)
{
	reap(child);
	if (*child)
		return false;

	/* Having no exit signal keeps it apart from the children that the loop reaps. */
	long pid = syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);

	if (pid == 0 && sys_close_all(0, keep, keep_count) < 0)
		_exit(EXIT_FAILURE);
	if (pid <= 0)
		return pid == 0;
	*child = (pid_t)pid;

	auto_close int pidfd = pidfd_open(*child, 0);

	if (!sys_wait_readable(pidfd, PATIENCE_MS))
		kill(*child, SIGKILL);
	reap(child);
	return false;
}
