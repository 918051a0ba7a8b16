/* spool.h: the part of a request's body that is held back, to be read before it is sent.
 *
 * Beyond one window, what no step asks for is never held: it streams through. */
#pragma once

#include "broker/http/stream.h"
#include "lib/buffer.h"

enum {
	SPOOL_MAX_BYTES = 16 * 1024 * 1024,
	SPOOL_MAX_TOTAL_BYTES = 64 * 1024 * 1024, /* of all requests together */
};

struct spool {
	struct stream *source;
	struct buffer held; /* the start of the body */
	bool complete;      /* "held" is the whole body */
	size_t sent;        /* of "held" */
	bool streamed;      /* bytes have been sent that are not in "held" */
};

void spool_init(struct spool *spool, struct stream *source);
void spool_clear(struct spool *spool);

/* A step: done once the spool is complete, or holds more than "bytes". So a caller that needs the
 * whole body passes its limit, at most SPOOL_MAX_BYTES, and then looks at "complete". Fails with
 * the stream's error if the body is cut, or with ENOBUFS if other requests have taken the room. */
int spool_fill(struct spool *spool, size_t bytes, struct error *err);
/* Passes on as much of the body as "sink" has room for, and ends it after the last byte. Returns
 * whether anything moved. */
bool spool_send(struct spool *spool, struct stream *sink);
/* Makes spool_send start again. False if part of the body is gone. */
bool spool_rewind(struct spool *spool);
