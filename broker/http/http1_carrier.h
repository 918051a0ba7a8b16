/* http1_carrier.h: move the bodies of a stream over an HTTP/1.1 connection, in either role. */
#pragma once

#include "broker/http/http1_body.h"
#include "broker/net/wire.h"

struct http1_carrier {
	struct wire *wire;
	struct stream *stream;
	struct http1_body reading, writing;
	bool tunnel, websocket;
};

/* From now on both directions are bytes without framing, and each can end alone. */
void http1_carrier_open_tunnel(struct http1_carrier *carrier, const struct http_head *request);
/* Fills the stream's "in" from the wire. A failure cuts that flow. */
void http1_carrier_read(struct http1_carrier *carrier);
/* Sends the stream's "out". Fails if it cannot be finished; the connection is then of no use. */
int http1_carrier_write(struct http1_carrier *carrier, struct error *err);
/* Whether the last byte of "out" has left. */
bool http1_carrier_has_written(const struct http1_carrier *carrier);
