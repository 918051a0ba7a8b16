/* control.h: read and write the files of one group. */
#pragma once

#include "runtime/cgroup/layout.h"

/* The content of a file that is known to be short. */
struct control_text {
	char text[4096];
};

/* A file or a sub-group. */
struct group control_path(const struct group *group, const char *name);
int control_open(const struct group *group, const char *file, int flags, struct error *err);
int control_write(const struct group *group, const char *file, const char *value,
		  struct error *err);
/* Each is empty if the file cannot be read. */
struct control_text control_read(const struct group *group, const char *file);
struct control_text control_read_fd(int fd);

/* "max" is UINT64_MAX, and what is not a number is 0. */
uint64_t control_number(struct slice text);
uint64_t control_read_number(const struct group *group, const char *file);
/* The number on the line "KEY NUMBER", or 0. */
uint64_t control_keyed_number(const char *text, const char *key);

/* Paces a loop that waits for the kernel: sleeps a little longer each time, and returns false
 * once the time is up. */
struct patience {
	uint64_t limit_ms;
	uint64_t waited_us;
};

bool patience_wait(struct patience *patience);
