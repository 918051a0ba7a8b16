/* oauth2.h: the messages of OAuth 2's client credentials and refresh grants (RFC 6749). */
#pragma once

#include "broker/http/message.h"
#include "policy/credential.h"

struct oauth2_request {
	struct http_fields fields;
	const char *body;
};

/* Either secret may be empty. With a refresh token it is the refresh grant. */
struct oauth2_request oauth2_make_request(struct arena *arena, const struct credential *credential,
					  struct slice client_secret, struct slice refresh_token);
/* "answer" is NULL if the body was not JSON. The error quotes nothing but a standard code. */
int oauth2_read_answer(unsigned status, const struct node *answer, const char **token,
		       uint64_t *lifetime_ms, struct error *err);
