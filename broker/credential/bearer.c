/* bearer.c: "Authorization: Bearer TOKEN" (RFC 6750). The token is read for each request. */
#include "broker/credential/credential.h"

int bearer_add(struct credential_use *use, struct error *err)
{
	int step = secret_read(&use->secret, use->credential->secret.index, use->job, err);

	if (step != STEP_DONE)
		return step;

	struct slice token = slice_trim(use->secret.value);

	if (!token.len || !http_is_field_value(token))
		return error_set(err, EINVAL, "its secret must be one line of text");
	http_fields_set(use->arena, &use->request->fields, "Authorization",
			arena_printf(use->arena, "Bearer %.*s", SLICE_ARGS(token)));
	return STEP_DONE;
}
