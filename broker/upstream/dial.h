/* dial.h: open a connection to a service: resolve once, check each address, connect to one that
 * passed, go through the company's proxy if there is one, and verify TLS. */
#pragma once

#include "broker/net/wire.h"
#include "policy/proxy.h"

enum {
	DIAL_TIMEOUT_MS = 30 * 1000
};

struct route {
	const struct endpoint *endpoint;
	struct host requested;
};

/* It uses the job's timeout until it is freed. "proxy" may be NULL. */
struct dial *dial_new(const struct route *route, const struct proxy *proxy, const char *alpn,
		      struct job *job);
/* A step. Fails with EACCES only if the name led to no address that may be dialled. */
int dial_finish(struct dial *dial, struct wire **wire, struct error *err);
/* "dial" may be NULL, or unfinished. */
void dial_free(struct dial *dial);
