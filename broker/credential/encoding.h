/* encoding.h: the encodings that credentials travel in. Each result lives in the arena. */
#pragma once

#include "lib/arena.h"
#include "lib/slice.h"

char *encode_base64(struct arena *arena, struct slice bytes);
/* Without padding, as a JWT has it. */
char *encode_base64url(struct arena *arena, struct slice bytes);
char *encode_hex(struct arena *arena, struct slice bytes);
/* All but RFC 3986's unreserved characters and "kept" become %XX. */
char *encode_percent(struct arena *arena, struct slice bytes, const char *kept);
/* As a form or a query has it: "+" is a space. */
char *encode_form(struct arena *arena, struct slice bytes);
struct slice decode_percent(struct arena *arena, struct slice text);
struct slice decode_form(struct arena *arena, struct slice text);
