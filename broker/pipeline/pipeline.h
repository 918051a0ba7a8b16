/* pipeline.h: the one way through the broker, for every request however it was carried. */
#pragma once

#include "broker/http/stream.h"
#include "policy/brief.h"

/* The name under which the broker answers for itself. */
#define BROKER_HOST "fort"

/* What a connection said about its destination before any request. An empty name says nothing. */
struct arrival {
	struct host dialled;     /* named by CONNECT, or by a made-up address that has one name */
	struct host server_name; /* from TLS */
	struct host socket;      /* the address and port that the task connected to, over TCP */
	bool tls;
};

/* Past "max_requests" at once, each further one gets a 503. */
void pipeline_init(const struct brief *brief, size_t max_requests);
/* False once even the refusals pile up. */
bool pipeline_has_room(void);
/* Becomes the stream's owner. Its "in" has a head, or is cut. A tcp connection comes as CONNECT. */
void pipeline_start(struct stream *stream, const struct arrival *arrival);
