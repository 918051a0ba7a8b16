/* errand.h: run a confined broker for one stored request, and wait for its result.
 *
 * The caller never parses the request or its answer. The broker cannot outlive the caller for long,
 * since it exits when its link closes. */
#pragma once

#include "keeper/link.h"
#include "policy/brief.h"

struct errand {
	/* Optional: writes a receipt, synced. Nothing is sent if it fails. */
	int (*record)(void *context, const struct receipt *receipt, struct error *err);
	void *context;
	uint64_t timeout_ms; /* 0: as long as the service's "idle-timeout" allows */

	/* The result. */
	enum hold_state state;
	unsigned status;
	const char *note;    /* may be NULL */
	struct slice output; /* the answer, or the description; empty if there is none */

	struct arena *arena;
	struct keeper keeper;
	struct secret_sources secrets;
	struct slice brief;
	int executable_fd, request_fd;
};

#define ERRAND_NONE ((struct errand){ .executable_fd = -1, .request_fd = -1 })
#define auto_errand SCOPED(errand_clear)

/* Does all that can fail before a broker runs. Finds its executable, unless that is set. */
int errand_prepare(struct errand *errand, struct arena *arena, const struct config *config,
		   const struct policy *policy, const char *task, struct slice request,
		   struct error *err);
/* Ends in HOLD_SENT, HOLD_FAILED or HOLD_UNKNOWN, whatever happens to the broker. */
void errand_send(struct errand *errand);
void errand_clear(struct errand *errand);

/* The request made readable, by a broker that has no service and no secret. The text is that
 * broker's word, so it is escaped before it is shown. */
int errand_describe(struct arena *arena, const struct config *config, struct slice request,
		    const char **text, struct error *err);
