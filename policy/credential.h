/* credential.h: the entries of credentials.yaml. */
#pragma once

#include "lib/fields.h"
#include "policy/config.h"
#include "policy/endpoint.h"
#include "policy/secret.h"

enum credential_kind {
	CREDENTIAL_BEARER,
	CREDENTIAL_BASIC,
	CREDENTIAL_HEADER,
	CREDENTIAL_QUERY,
	CREDENTIAL_OAUTH2,
	CREDENTIAL_AWS,
	CREDENTIAL_GITHUB_APP,
	CREDENTIAL_KINDS,
};

/* Where short-lived tokens come from. Always HTTPS. */
struct issuer {
	struct endpoint endpoint;
	const char *path; /* oauth2: of the token URL; github-app: the API's prefix, or "" */
};

enum oauth2_client_auth {
	OAUTH2_AUTH_BASIC,
	OAUTH2_AUTH_BODY,
};

/* Text that goes into a header has been checked: it is printable ASCII. */
struct credential {
	const char *name;
	const struct node *node;
	struct hosts hosts;
	enum credential_kind kind;
	/* The token; basic's password; oauth2's client secret, which a refresh may lack; aws's
	 * secret access key; github-app's private key. */
	struct secret secret;
	const char *user;   /* basic */
	const char *field;  /* header, query: its name */
	const char *prefix; /* header: what precedes the secret; may be NULL */
	struct issuer issuer;
	struct {
		const char *client_id;
		enum oauth2_client_auth client_auth;
		struct secret refresh_token; /* unset: the client credentials grant */
		struct strings scopes;
		const char *audience; /* may be NULL */
	} oauth2;
	struct {
		const char *region, *service;
		struct secret access_key_id;
		struct secret session_token; /* may be unset */
	} aws;
	struct {
		const char *app_id, *installation_id;
		struct strings repositories; /* these two narrow the token, unless empty */
		struct pairs permissions;
	} github_app;
};

struct credentials {
	LIST(struct credential);
};

/* As credentials.yaml spells it. */
const char *credential_kind_name(enum credential_kind kind);
field_reader read_credentials; /* struct credentials */
/* Reads no secret. A missing file gives an empty list; one that others can read is refused. */
int credentials_load(struct arena *arena, const struct config *config,
		     struct credentials *credentials, struct error *err);
/* NULL if there is none of that name. */
const struct credential *credentials_find(const struct credentials *credentials, const char *name);
/* Whether one of its "hosts" covers every name of the pattern, and its port. */
bool credential_may_go_to(const struct credential *credential, const struct host *pattern);
