#include "ledger/digest.h"

#include <sodium/utils.h>
#include <string.h>

struct digest digest_finish(crypto_hash_sha256_state *state)
{
	unsigned char hash[crypto_hash_sha256_BYTES];
	struct digest digest;

	crypto_hash_sha256_final(state, hash);
	sodium_bin2hex(digest.hex, sizeof(digest.hex), hash, sizeof(hash));
	return digest;
}

struct digest digest_of(struct slice bytes)
{
	crypto_hash_sha256_state state;

	crypto_hash_sha256_init(&state);
	crypto_hash_sha256_update(&state, (const unsigned char *)bytes.ptr, bytes.len);
	return digest_finish(&state);
}

bool digest_is(const struct digest *digest, const char *hex)
{
	return hex && strcmp(digest->hex, hex) == 0;
}
