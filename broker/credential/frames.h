/* frames.h: scrub a body that is a series of messages: a WebSocket's, or gRPC's.
 *
 * Each message is released the moment that it is whole, and its framing is never masked. */
#pragma once

#include "broker/credential/scrubber.h"

struct frames {
	struct scrubber *scrubber;
	uint8_t head[10]; /* of the frame that is being read */
	size_t head_len;
	bool in_payload;
	uint64_t left; /* of its payload */

	/* A WebSocket's. */
	uint8_t opcode;           /* for the next data frame that is sent */
	struct evbuffer *payload; /* scrubbed, and not framed yet */
	char control[125];
	size_t control_len;
};

struct frames frames_new(struct scrubber *scrubber);
void frames_clear(struct frames *frames);

/* Both take all of the piece, and fail at a message that they could not scrub. */
int frames_scrub_grpc(struct frames *frames, struct slice piece, struct evbuffer *out,
		      struct error *err);
/* A secret may span fragments, so messages are framed afresh, as RFC 6455 section 5.4 allows. */
int frames_scrub_websocket(struct frames *frames, struct slice piece, struct evbuffer *out,
			   struct error *err);
