#include "broker/credential/credential.h"

static int (*const kinds[CREDENTIAL_KINDS])(struct credential_use *use, struct error *err) = {
	[CREDENTIAL_BEARER] = bearer_add,
};

void credential_strip(struct arena *arena, const struct credential *credential,
		      struct http_head *request)
{
	(void)arena;
	(void)credential;
	http_fields_remove(&request->fields, "Authorization");
	http_fields_remove(&request->fields, "Cookie");
}

int credential_add(struct credential_use *use, struct error *err)
{
	if (!kinds[use->credential->kind])
		return error_set(err, ENOTSUP, "this broker cannot add that kind of credential");
	return kinds[use->credential->kind](use, err);
}

int credential_filter_head(struct credential_use *use, struct http_head *response,
			   struct error *err)
{
	(void)use;
	(void)err;
	http_fields_remove(&response->fields, "Set-Cookie");
	return 0;
}

int credential_filter_body(struct credential_use *use, struct evbuffer *in, bool last,
			   struct evbuffer *out, struct error *err)
{
	(void)use;
	(void)last;
	(void)err;
	evbuffer_add_buffer(out, in);
	return 0;
}

int credential_filter_trailers(struct credential_use *use, struct http_fields *trailers,
			       struct error *err)
{
	(void)use;
	(void)err;
	http_fields_remove(trailers, "Set-Cookie");
	return 0;
}

void credential_use_clear(struct credential_use *use)
{
	secret_read_clear(&use->secret);
}
