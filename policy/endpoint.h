/* endpoint.h: how the broker reaches a service, a token issuer or a proxy. */
#pragma once

#include <netinet/in.h>

#include "policy/host.h"

enum scheme {
	SCHEME_HTTPS,
	SCHEME_HTTP,
	SCHEME_TCP, /* bytes are passed on unread */
};

/* An IPv4 range is held in its IPv4-mapped form. */
struct network {
	struct in6_addr address;
	unsigned prefix_bits;
};

struct networks {
	LIST(struct network);
};

struct endpoint {
	enum scheme scheme;
	struct host host;           /* as configured: a service's may be a wildcard */
	const struct host *address; /* dial this and not the request's name; may be NULL */
	struct networks networks;   /* ranges that the name may resolve to, though not public */
	const char *ca_file;
	const char *ca_pem; /* in a brief: trust these certificates alone; NULL for the system's */
};

/* The host, with its port, to resolve and dial for a request to "requested". */
struct host endpoint_dial(const struct endpoint *endpoint, const struct host *requested);
/* What to send as Host and check the certificate against: the requested name, with the
 * endpoint's port unless that is its scheme's own. */
struct host endpoint_authority(const struct endpoint *endpoint, const struct host *requested);
