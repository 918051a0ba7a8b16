/* trust.h: TLS towards services, which is always verified. */
#pragma once

#include <openssl/ssl.h>

#include "policy/host.h"

/* Whose certificates count. The text must live as long as the broker. */
struct trust {
	bool system;
	const char *pem; /* may be NULL */
};

/* A client session that accepts only a trusted certificate for "host". "alpn" may be NULL. */
int trust_new_session(struct trust trust, const struct host *host, const char *alpn, SSL **session,
		      struct error *err);
