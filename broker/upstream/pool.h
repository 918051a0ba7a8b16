/* pool.h: send a request to a service, on a connection that is there or on a new one.
 *
 * A connection is shared only by requests for the same name at the same endpoint, so a request
 * never travels on TLS that was verified for another. */
#pragma once

#include "broker/http/stream.h"
#include "broker/upstream/dial.h"

enum {
	POOL_MAX_IDLE = 32,
	POOL_IDLE_MS = 60 * 1000,
};

enum pool_choice {
	POOL_ANY,    /* the request can be sent again if the connection turns out to be stale */
	POOL_RECENT, /* it cannot, so an HTTP/1.1 connection that has lain idle will not do */
	POOL_NEW,
};

/* "proxy" may be NULL. */
void pool_init(const struct proxy *proxy);
/* Sets the request's scheme and authority. */
void pool_address(struct arena *arena, const struct route *route, struct http_head *request);
/* The caller owns the stream, sends its body and closes it. A failure cuts its "in". */
struct stream *pool_send(const struct route *route, const struct http_head *request,
			 enum pool_choice choice, struct job *owner);
