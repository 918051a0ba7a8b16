#include "policy/endpoint.h"

static uint16_t scheme_port(enum scheme scheme)
{
	return scheme == SCHEME_HTTPS ? 443 : scheme == SCHEME_HTTP ? 80 : 0;
}

struct host endpoint_dial(const struct endpoint *endpoint, const struct host *requested)
{
	struct host host = endpoint->address ? *endpoint->address : *requested;

	if (!endpoint->address || !host.port)
		host.port = endpoint->host.port;
	if (!host.port)
		host.port = scheme_port(endpoint->scheme);
	return host;
}

struct host endpoint_authority(const struct endpoint *endpoint, const struct host *requested)
{
	struct host host = *requested;

	host.port = endpoint->host.port == scheme_port(endpoint->scheme) ? 0 : endpoint->host.port;
	return host;
}
