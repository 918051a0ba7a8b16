#include "runtime/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

int sys_openat2(int dir_fd, const char *path, int flags, uint64_t resolve)
{
	enum {
		ATTEMPTS = 128
	};
	struct open_how how = { .flags = (unsigned)flags | O_CLOEXEC, .resolve = resolve };
	long fd = -1;

	for (int i = 0; i < ATTEMPTS; i++) {
		fd = syscall(SYS_openat2, dir_fd, path, &how, sizeof(how));
		if (fd >= 0 || (errno != EAGAIN && errno != EINTR))
			break;
	}
	return (int)fd;
}

int sys_close_all(int first, const int *keep, size_t count)
{
	for (;;) {
		int next_kept = INT_MAX;

		for (size_t i = 0; i < count; i++)
			if (keep[i] >= first && keep[i] < next_kept)
				next_kept = keep[i];
		if (next_kept > first &&
		    close_range((unsigned)first, (unsigned)next_kept - 1, 0) < 0)
			return -1;
		if (next_kept == INT_MAX)
			return 0;
		first = next_kept + 1;
	}
}

bool sys_wait_readable(int fd, int timeout_ms)
{
	struct pollfd watched = { .fd = fd, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&watched, 1, timeout_ms)) > 0;
}

void sys_reset_signals(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}
