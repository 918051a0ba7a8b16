/* glob.h: match text against a pattern, in time that is linear in the text.
 *
 * "*" stays within a segment, and matches at least one byte where it is the whole segment. "**"
 * crosses segments, and as a whole segment in the middle may match none. "%XX" is that byte, so
 * "%2A" is a plain star. */
#pragma once

#include "lib/slice.h"

enum {
	GLOB_MAX_BYTES = 255 /* a longer pattern matches nothing */
};

enum glob_flag {
	GLOB_URL = 1 << 0, /* "%XX" in the text is that byte too, but "%2F" ends no segment */
	GLOB_IGNORE_CASE = 1 << 1,
	GLOB_DECODE_SLASH = 1 << 2, /* "%2F" is a slash too, and a run of slashes is one */
};

bool glob_matches(struct slice pattern, struct slice text, unsigned flags);
