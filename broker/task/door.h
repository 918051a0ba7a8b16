/* door.h: find out what a new connection speaks, end its TLS, and hand it to the right server. */
#pragma once

#include "broker/task/visitor.h"

void door_init(const struct policy *policy);
/* For a new connection. */
void door_welcome(struct visitor *visitor);
/* For CONNECT: false if the request is the pipeline's to answer. Else the connection is answered
 * and starts over as one to that host, whatever the policy says: clients show a refusal that comes
 * inside TLS, and hide one that answers CONNECT. */
bool door_take_connect(struct visitor *visitor, const struct http_head *request);

/* The servers. Each takes over the visitor's job. */
void serve_http1(struct visitor *visitor);
void serve_http2(struct visitor *visitor);
/* As if the task had sent CONNECT for "host", but no HTTP is spoken. */
void serve_tcp(struct visitor *visitor, const struct host *host);
