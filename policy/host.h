/* host.h: hosts, parsed once into the one spelling that is matched, resolved and sent. */
#pragma once

#include "lib/error.h"
#include "lib/list.h"
#include "lib/slice.h"

enum {
	HOST_MAX_BYTES = 253
};

enum host_kind {
	HOST_NAME,
	HOST_WILDCARD, /* "*.example.test": every name below example.test, at any depth */
	HOST_IPV4,
	HOST_IPV6,
};

struct host {
	enum host_kind kind;
	char name[HOST_MAX_BYTES + 1]; /* lower case, without a final dot or brackets */
	uint16_t port;                 /* 0 if none was given */
};

struct hosts {
	LIST(struct host);
};

struct host_text {
	char text[HOST_MAX_BYTES + sizeof("[]:65535")];
};

/* NAME, A.B.C.D or [IPV6], and an optional :PORT. Refuses all but ASCII labels, and every other
 * spelling of an address (0x7f.1, 2130706433, 010.0.0.1). The error does not quote the text. */
int host_parse(struct slice authority, struct host *host, struct error *err);
/* The same, and NAME may start with "*.". */
int host_parse_pattern(struct slice text, struct host *pattern, struct error *err);
/* As a Host header has it: with brackets, and with the port unless that is 0. */
struct host_text host_format(const struct host *host);

/* Compares names alone, on label boundaries. */
bool host_name_matches(const struct host *pattern, const struct host *host);
/* Compares ports too. No port, 80 and 443 are the same here, because the policy decides how a
 * service is reached, whatever the task spoke. */
bool host_matches(const struct host *pattern, const struct host *host);
/* Whether its port is none, 80 or 443. */
bool host_has_web_port(const struct host *host);
