/* graphql_document.h: what the operations of a GraphQL document do.
 *
 * A mutation or a subscription is known by its root fields, through any alias or fragment, and
 * never by the name that the client gave it. Every operation counts, whichever one the request
 * selects, and so does a field that a directive might skip. */
#pragma once

#include "policy/rule.h"

enum {
	GRAPHQL_MAX_DEPTH = 64,
	GRAPHQL_MAX_DEFINITIONS = 256, /* in a document */
	GRAPHQL_MAX_ACTIONS = 1024,    /* in a request */
	GRAPHQL_MAX_NAME_BYTES = 128,  /* of a root field or a fragment */
};

/* Appends at least one action. */
int graphql_read_document(struct arena *arena, struct slice text, struct actions *actions,
			  struct error *err);
