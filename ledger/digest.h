/* digest.h: SHA-256 as receipts spell it. */
#pragma once

#include <sodium/crypto_hash_sha256.h>

#include "lib/slice.h"

struct digest {
	char hex[2 * crypto_hash_sha256_BYTES + 1];
};

/* The "prev" of a chain's first receipt. */
#define DIGEST_NONE \
	((struct digest){ "0000000000000000000000000000000000000000000000000000000000000000" })

struct digest digest_of(struct slice bytes);
struct digest digest_finish(crypto_hash_sha256_state *state);
/* "hex" may be NULL. */
bool digest_is(const struct digest *digest, const char *hex);
