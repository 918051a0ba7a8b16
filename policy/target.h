/* target.h: a request's path and query, normalised once. This form is judged and then sent. */
#pragma once

#include "lib/arena.h"
#include "lib/slice.h"

enum {
	TARGET_MAX_BYTES = 8192
};

struct target {
	/* Starts with "/". It has no ";parameters", dot segments or doubled slashes; unreserved
	 * characters are decoded, and other escapes are in upper case. A final slash is kept. */
	const char *path;
	const char *query;  /* as it came, without the "?"; NULL if there is none */
	bool encoded_slash; /* the path holds %2F, which only some services accept */
};

/* Reads an origin-form target. Refuses controls, "#", backslashes, bad escapes, and paths that
 * servers read in differing ways. The error does not quote the text. */
int target_parse(struct arena *arena, struct slice text, struct target *target, struct error *err);
