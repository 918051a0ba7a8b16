/* http1_body.h: take the framing off an HTTP/1.1 body, and put it on. Nothing here does I/O. */
#pragma once

#include "broker/http/stream.h"

enum {
	HTTP1_MAX_CHUNK_LINE_BYTES = 4096, /* a chunk's size and extensions, or one trailer */
};

enum http1_framing {
	HTTP1_NO_BODY,
	HTTP1_LENGTH,
	HTTP1_CHUNKED,
	HTTP1_UNTIL_CLOSE, /* a tunnel too */
};

struct http1_body {
	enum http1_framing framing;
	uint64_t remaining; /* of the body, or of the chunk */
	enum {
		CHUNK_SIZE,
		CHUNK_END,
		CHUNK_TRAILERS,
	} next_line;
	size_t trailer_bytes;
	bool finished;
};

/* "otherwise" is the framing of a message that states none. */
struct http1_body http1_body_of(const struct http_head *head, bool chunked,
				enum http1_framing otherwise);

/* Fills "to" until it is full, and ends it after the last byte. "closed" says that the peer has
 * ended in good order and "from" gets no more. Fails on bad framing, and with EPIPE on a body that
 * stops short. */
int http1_body_decode(struct http1_body *body, struct evbuffer *from, bool closed,
		      struct arena *arena, struct flow *to, struct error *err);
/* Empties "from" unless "to" is full, and sets "finished" after the last byte. Fails, without a
 * terminator, if the flow is cut or does not have the stated length. */
int http1_body_encode(struct http1_body *body, struct flow *from, struct evbuffer *to,
		      struct error *err);
