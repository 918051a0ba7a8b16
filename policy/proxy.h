/* proxy.h: a company's own proxy, through which the broker reaches services with CONNECT. */
#pragma once

#include "lib/fields.h"
#include "policy/endpoint.h"
#include "policy/secret.h"

struct proxy {
	/* SCHEME_HTTP or SCHEME_HTTPS. Its "ca" is also trusted, beside the system's, for what is
	 * reached through it, since such proxies often inspect TLS. */
	struct endpoint endpoint;
	const char *user; /* NULL, or sent with the password as Proxy-Authorization: Basic */
	struct secret password;
	struct hosts except;
	const struct node *node;
};

field_reader read_proxy; /* struct proxy * */
/* False if "proxy" is NULL, the endpoint has an "address", or the host is listed in "except". */
bool proxy_applies(const struct proxy *proxy, const struct endpoint *endpoint,
		   const struct host *requested);
