/* launcher.c: stands in for fort-broker, so that a sanitized broker's reports are not lost.
 *
 * The warden gives a broker /dev/null as its stderr, and once confined it can open no file. So
 * this opens "reports" in its own folder as stderr, and executes "sanitized-broker" there. */
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	/* Looking for leaks takes ptrace and /proc, which the broker's confinement refuses.
	 * The default quarantine alone would fill the broker's memory limit. */
	char *environment[] = { "ASAN_OPTIONS=detect_leaks=0:handle_abort=1:quarantine_size_mb=16",
				"UBSAN_OPTIONS=print_stacktrace=1", NULL };
	char self[PATH_MAX] = "", path[PATH_MAX];
	const char *folder;
	int reports;

	(void)argc;
	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		return EXIT_FAILURE;
	folder = dirname(self);
	snprintf(path, sizeof(path), "%s/reports", folder);
	reports = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (reports < 0 || dup2(reports, STDERR_FILENO) < 0)
		return EXIT_FAILURE;
	snprintf(path, sizeof(path), "%s/sanitized-broker", folder);
	execve(path, argv, environment);
	perror(path);
	return EXIT_FAILURE;
}
