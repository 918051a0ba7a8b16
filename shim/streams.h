/* streams.h: open what containerd names as a process's standard streams. Runs in a worker.
 *
 * The process gets pipes or a terminal, never the host's fifo or file itself. */
#pragma once

#include <sys/types.h>

#include "lib/arena.h"
#include "shim/api/task.pb-c.h"

/* What the shim keeps. The first six are in the order of the standard streams. */
enum stream_end {
	END_CLIENT_INPUT,
	END_CLIENT_OUTPUT,
	END_CLIENT_ERRORS,
	END_PROCESS_INPUT,
	END_PROCESS_OUTPUT,
	END_PROCESS_ERRORS,
	END_INPUT_HOLD, /* a writer on the input's fifo, so that it outlasts a client */
	END_TERMINAL,
	END_COUNT,
};

struct streams {
	int ends[END_COUNT]; /* each may be -1 */
	pid_t logger;        /* the program of a binary:// address, or 0 */
};

/* Replaces this process's own standard streams with those that the new one is to inherit. */
int streams_open(struct arena *arena, const StreamNames *names, const char *namespace,
		 const char *id, struct streams *streams, struct error *err);
