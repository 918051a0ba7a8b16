/* token.h: a short-lived token, shared by all requests that use one credential.
 *
 * It is fetched by a job of its own, so a request that is given up never cuts a refresh short. An
 * issuer is asked at most once a second, whatever the task does. */
#pragma once

#include "broker/credential/credential.h"
#include "broker/credential/lease.h"
#include "broker/upstream/fetch.h"
#include "lib/node.h"

/* One attempt to get a token. */
struct issuance {
	const struct credential *credential;
	struct job *job;
	struct arena arena;
	struct secret_read secret;
	struct lease lease;
	struct fetch *fetch;
	const struct node *answer; /* the issuer's JSON; NULL until it has come, or if it is none */
	unsigned status;           /* 0 until the answer has come */

	/* The result. */
	const char *token;
	uint64_t lifetime_ms;
};

/* What lasts from one attempt to the next. */
struct issuer_memory {
	/* A refresh token that could not be stored, and the one in its source that it replaces. */
	char *unstored, *replaced;
};

/* A step. */
typedef int token_issuer(struct issuance *issuance, struct issuer_memory *memory,
			 struct error *err);

/* A step. The token lives as long as the request. */
int token_get(struct credential_use *use, token_issuer *issue, struct slice *token,
	      struct error *err);
/* The service has answered 401, so the next request gets a new token. Both take NULL. */
void token_was_refused(const struct token_wait *wait);
void token_wait_clear(struct token_wait *wait);

/* For issuers. POSTs to the credential's issuer. */
void issuance_send(struct issuance *issuance, const char *target, struct http_fields fields,
		   struct slice body);
/* A step: fills "status" and "answer". */
int issuance_receive(struct issuance *issuance, struct error *err);
