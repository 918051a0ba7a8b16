/* http1_client.h: one request to a service over HTTP/1.1. For CONNECT, which stands for a tcp
 * service, no HTTP is spoken: the answer is a 200 of our own and the bodies are the bytes. */
#pragma once

#include "broker/http/http1.h"
#include "broker/http/http1_carrier.h"

/* Starts zeroed but for the carrier's wire and stream. */
struct http1_client {
	struct http1_carrier carrier;
	bool head_sent;
	bool closes;
	unsigned interim_heads;
};

/* A step: done when nothing more will pass. Then the caller lets go of the stream. */
int http1_client_run(struct http1_client *client, struct error *err);
/* After it is done: whether the connection can carry another request. */
bool http1_client_can_go_on(const struct http1_client *client);
/* A step: takes one response's head, an interim one too, from the wire. */
int http1_receive_response(struct wire *wire, struct arena *arena, struct http1_head *response,
			   struct error *err);
