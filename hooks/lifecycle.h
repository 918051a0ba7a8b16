/* lifecycle.h: run the hooks that an OCI configuration lists for one point in a container's life.
 *
 * A hook runs as the caller does: in its namespaces, root and working folder, with its privileges
 * and its confinement. It gets the container's state on stdin, and no other descriptor of ours. */
#pragma once

#include "lib/fields.h"

struct spec_hook {
	const char *path;
	struct strings args, env;
	struct maybe_i64 timeout; /* in seconds */
};

struct spec_hook_list {
	LIST(struct spec_hook);
};

enum hooks_failure {
	HOOKS_STOP,  /* the first failure ends the list */
	HOOKS_GO_ON, /* every hook runs; the caller reports the failures as a warning */
};

/* Runs the hooks in order and waits for each. Returns -1 if any failed, in either mode: the error
 * names the stage, each failed hook, its status and the tail of its stderr. Prints nothing, needs
 * neither /dev nor /proc, and makes no system call for an empty list. */
int hooks_run(const struct spec_hook_list *hooks, const char *stage, struct slice state,
	      enum hooks_failure on_failure, struct error *err);
