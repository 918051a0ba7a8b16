/* jwt.h: sign claims as a JSON Web Token, with RS256 (RFC 7515 and RFC 7518 section 3.3). */
#pragma once

#include "lib/arena.h"
#include "lib/slice.h"

/* The key is an RSA key in PEM, PKCS #1 or #8, without a passphrase. */
int jwt_sign(struct arena *arena, struct slice key_pem, struct slice claims, const char **token,
	     struct error *err);
