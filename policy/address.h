/* address.h: which resolved addresses the broker may dial. */
#pragma once

#include <sys/socket.h>

#include "policy/endpoint.h"

/* NULL for a public address; else what it is, as "loopback" or "private". */
const char *address_special_range(const struct sockaddr *address);
/* Passes a public address, and any other that the endpoint names: by "address", by "networks" or
 * by a host that is itself an address. Fails with EACCES and a line that names the fix. */
int address_check(const struct endpoint *endpoint, const struct sockaddr *address,
		  struct error *err);
/* "10.0.0.0/8", "fd00::/8" or one address. */
int address_parse_network(struct slice text, struct network *network, struct error *err);
