/* sigv4.h: AWS Signature Version 4. Does no I/O. */
#pragma once

#include "broker/http/message.h"

struct sigv4_request {
	const char *method;
	const char *target;        /* as it is sent */
	struct http_fields fields; /* all are signed; "Host" and "X-Amz-Date" are among them */
	const char *payload_hash;
};

struct sigv4_key {
	struct slice id, secret;
	const char *region, *service;
};

struct sigv4_result {
	const char *signature;
	const char *authorization; /* the header's value */
};

/* S3 has rules of its own for the path and the payload. */
bool sigv4_is_s3(const char *service);
const char *sigv4_hash(struct arena *arena, struct slice bytes);
struct sigv4_result sigv4_sign(struct arena *arena, const struct sigv4_key *key,
			       const struct sigv4_request *request);
