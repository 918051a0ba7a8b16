/* guard.h: what a notification from our guards means. Looks at registers only. */
#pragma once

#include <linux/seccomp.h>
#include <stdint.h>

enum guard_verdict {
	GUARD_REFUSED, /* answer with "error" */
	GUARD_WATCHED, /* names a socket address: take note of it, and let the call go on */
};

struct guard_event {
	enum guard_verdict verdict;
	const char *syscall;
	const char *reason; /* a stable code for the receipt */
	const char *detail; /* prose */
	int error;
	uint64_t address, address_len; /* GUARD_WATCHED: in the task's memory; 0 if unknown */
};

/* A call that no guard knows is refused. */
struct guard_event guard_explain(const struct seccomp_data *call);
