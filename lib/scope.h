/* scope.h: variables that release what they own when their scope ends.
 *
 * Cleanups preserve errno. They do not run on exec or _exit, and do not mix with goto. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SCOPED(cleanup_function) __attribute__((cleanup(cleanup_function), unused))

/* Closes *fd unless it is negative, and leaves -1 there. */
static inline void close_fd(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

static inline void free_pointer(void *address)
{
	free(*(void **)address);
}

static inline void close_directory(DIR **dir)
{
	int saved = errno;

	if (*dir)
		closedir(*dir);
	errno = saved;
}

#define auto_close SCOPED(close_fd)
#define auto_free SCOPED(free_pointer)
#define auto_closedir SCOPED(close_directory)

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

#define take_ptr(address)                        \
	({                                       \
		__auto_type taken_ = *(address); \
		*(address) = NULL;               \
		taken_;                          \
	})
