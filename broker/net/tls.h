/* tls.h: what both sides' TLS has in common. */
#pragma once

#include <openssl/ssl.h>

#include "lib/error.h"

/* ALPN lists, in their wire form. */
#define ALPN_HTTP1 "\x08http/1.1"
#define ALPN_BOTH "\x02h2" ALPN_HTTP1

/* Loads OpenSSL's configuration and providers, which the broker cannot do once it is confined. */
int tls_init(struct error *err);
/* TLS 1.2 or later, without renegotiation or resumption. NULL on failure. */
SSL_CTX *tls_context_new(const SSL_METHOD *method);
/* Fails with "WHAT: OpenSSL's reason", and empties OpenSSL's queue of errors. */
void tls_format_error(struct error *err, const char *what);
#define tls_error(...) (tls_format_error(__VA_ARGS__), error_result())
