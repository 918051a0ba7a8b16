/* secret.h: read a secret for a broker, which may not read it itself.
 *
 * A short-lived child does the reading, so that no secret enters the keeper and no slow command
 * holds it up. */
#pragma once

#include "policy/secret.h"

/* Returns the descriptor on which the value will arrive, or sets errno. */
int secret_fetch(const struct secret_source *source);
