/* url.h: the URLs that configuration files hold. */
#pragma once

#include "policy/endpoint.h"
#include "policy/target.h"

struct url {
	enum scheme scheme;
	struct host host;
	struct target target;
};

/* http:// or https://, a host and an optional path. A user name is refused. */
int url_parse(struct arena *arena, struct slice text, struct url *url, struct error *err);
