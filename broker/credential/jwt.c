#include "broker/credential/jwt.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "broker/credential/encoding.h"

static void free_key(EVP_PKEY **key)
{
	EVP_PKEY_free(*key);
}

static void free_context(EVP_MD_CTX **context)
{
	EVP_MD_CTX_free(*context);
}

static EVP_PKEY *read_key(struct slice pem)
{
	static char no_passphrase[] = ""; /* or OpenSSL would ask a terminal for one */
	BIO *source = BIO_new_mem_buf(pem.ptr, (int)pem.len);
	EVP_PKEY *key = source ? PEM_read_bio_PrivateKey(source, NULL, NULL, no_passphrase) : NULL;

	BIO_free(source);
	ERR_clear_error(); /* TLS code reads the same queue */
	return key;
}

int jwt_sign(struct arena *arena, struct slice key_pem, struct slice claims, const char **token,
	     struct error *err)
{
	SCOPED(free_key) EVP_PKEY *key = read_key(key_pem);
	SCOPED(free_context) EVP_MD_CTX *context = EVP_MD_CTX_new();

	if (!key || !EVP_PKEY_is_a(key, "RSA"))
		return error_set(err, EINVAL,
				 "its private key must be an RSA key in PEM, without a passphrase");

	const char *input =
		arena_printf(arena, "%s.%s", encode_base64url(arena, SLICE("{\"alg\":\"RS256\"}")),
			     encode_base64url(arena, claims));
	size_t len = (size_t)EVP_PKEY_get_size(key);
	unsigned char *signature = arena_alloc(arena, len);

	if (!context || EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) != 1 ||
	    EVP_DigestSign(context, signature, &len, (const unsigned char *)input, strlen(input)) !=
		    1) {
		ERR_clear_error();
		return error_set(err, EINVAL, "its private key cannot sign");
	}
	*token = arena_printf(arena, "%s.%s", input,
			      encode_base64url(arena, (struct slice){ (char *)signature, len }));
	return 0;
}
