/* range.h: keep byte ranges working without letting a secret be read in slices.
 *
 * The service is asked for a margin on each side of what the task wants. A secret that the range
 * touches is then whole when it is scrubbed, and the margins are cut off afterwards. */
#pragma once

#include <event2/buffer.h>

#include "broker/http/message.h"

struct range {
	bool is_widened;
	bool is_suffix; /* then "last" is the number of bytes */
	uint64_t first, last, margin;

	bool is_trimmed;
	uint64_t skip, keep; /* of the answer's bytes that are still to come */
};

/* Several ranges in one request are dropped, which gets the whole content. */
void range_widen(struct range *range, struct arena *arena, struct http_head *request,
		 uint64_t margin);
/* Makes the head of a 206 describe what the task asked for. Fails if it lacks the margins. */
int range_narrow(struct range *range, struct arena *arena, struct http_head *response,
		 struct error *err);
/* Empties "in". */
void range_trim(struct range *range, struct evbuffer *in, struct evbuffer *out);
