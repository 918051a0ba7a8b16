/* kind.h: what each kind of credential provides, and what it may call. */
#pragma once

#include "broker/credential/credential.h"

enum {
	CREDENTIAL_MAX_VALUE_BYTES = 16 * 1024
};

/* A step, as credential_add is. */
typedef int credential_kind_add(struct credential_use *use, struct error *err);

credential_kind_add bearer_add, basic_add, header_add, query_add;
credential_kind_add oauth2_add, aws_add, github_app_add;

/* A step: a secret that is one line of text, without a byte order mark or line ends. An unset
 * secret gives no bytes. "what" names it in errors. */
int credential_read_line(struct secret_read *read, const struct secret *secret, const char *what,
			 struct job *job, struct slice *line, struct error *err);
int credential_check_line(struct slice *line, const char *what, struct error *err);

/* Keeps a value out of this answer, and out of later ones even after the secret has changed. */
void credential_conceal(struct credential_use *use, struct slice value);

/* Both conceal what they add. */
void credential_set_bearer(struct credential_use *use, struct slice token);
void credential_set_basic(struct credential_use *use, const char *user, struct slice password);
