/* service.h: one entry of a policy's "services". */
#pragma once

#include "policy/endpoint.h"
#include "policy/rule.h"

struct service {
	const char *name;
	const char *preset; /* the one that it comes from; NULL for the operator's own */
	struct endpoint endpoint;
	const char *credential_name;         /* NULL if it has none */
	const struct credential *credential; /* in a brief */
	struct strings placeholders;
	struct rules rules;
	bool deny_query;
	bool allow_encoded_slash;
	const char *graphql_path;
	uint64_t idle_timeout_ms; /* never 0 */
};
