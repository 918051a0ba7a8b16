#include "policy/url.h"

int url_parse(struct arena *arena, struct slice text, struct url *url, struct error *err)
{
	struct slice authority;
	size_t len = 0;

	if (slice_strip_prefix(&text, "https://"))
		url->scheme = SCHEME_HTTPS;
	else if (slice_strip_prefix(&text, "http://"))
		url->scheme = SCHEME_HTTP;
	else
		return error_set(err, EINVAL, "a URL starts with https:// or http://");
	while (len < text.len && text.ptr[len] != '/' && text.ptr[len] != '?')
		len++;
	slice_take(&text, len, &authority);
	if (slice_has(authority, '@'))
		return error_set(err, EINVAL, "a URL may not hold a user name or a password");
	if (host_parse(authority, &url->host, err) < 0)
		return -1;
	slice_strip_prefix(&text, "/");
	return target_parse(arena, slice_of(arena_printf(arena, "/%.*s", SLICE_ARGS(text))),
			    &url->target, err);
}
