#include "broker/net/tls.h"

#include <openssl/err.h>

int tls_init(struct error *err)
{
	if (!OPENSSL_init_ssl(OPENSSL_INIT_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL))
		return tls_error(err, "start OpenSSL");
	return 0;
}

SSL_CTX *tls_context_new(const SSL_METHOD *method)
{
	SSL_CTX *context = SSL_CTX_new(method);

	if (!context)
		return NULL;
	if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
		SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(context, 0);
	/* The fast groups first. Where one is not allowed, as under FIPS, the host's list stays. */
	if (!SSL_CTX_set1_groups_list(context, "X25519:P-256:P-384:P-521"))
		ERR_clear_error();
	return context;
}

void tls_format_error(struct error *err, const char *what)
{
	const char *reason = ERR_reason_error_string(ERR_peek_last_error());

	error_format(err, EPROTO, "%s: %s", what, reason ? reason : "OpenSSL failed");
	ERR_clear_error();
}
