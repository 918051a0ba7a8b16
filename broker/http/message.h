/* message.h: the head of a request or a response, the same for HTTP/1.1 and HTTP/2.
 *
 * Every string has been checked, so it holds no NUL, CR or LF. Whoever adds one that came from
 * elsewhere checks it first. What concerns only one connection (Host, Content-Length,
 * Transfer-Encoding, Connection and the like) is not among the fields: a parser turns it into the
 * members below, and a writer spells it afresh. */
#pragma once

#include "lib/error.h"
#include "lib/list.h"
#include "lib/slice.h"

enum {
	HTTP_MAX_HEAD_BYTES = 64 * 1024,
	HTTP_MAX_FIELDS = 256,
};

struct http_field {
	const char *name, *value;
};

struct http_fields {
	LIST(struct http_field);
};

struct http_head {
	/* A request. */
	const char *method;
	const char *scheme;    /* NULL unless the request named one */
	const char *authority; /* NULL unless the request named one */
	const char *target;    /* the path and the query; NULL for CONNECT */
	const char *host;      /* the Host header, where "authority" came from somewhere else */
	bool expects_continue, accepts_trailers;

	/* A response. */
	unsigned status;
	const char *reason; /* may be NULL */

	struct http_fields fields;
	const char *upgrade; /* the protocol asked for, or switched to; else NULL */
	bool has_length;
	uint64_t length;
	bool closes; /* its HTTP/1 connection carries no further message */
};

bool http_is_token(struct slice text);
bool http_is_field_value(struct slice text);
/* Whether a comma-separated list has this word, in any case. "list" may be NULL. */
bool http_list_has(const char *list, const char *word);

/* Names are compared in any case. The first field's value, or NULL. */
const char *http_fields_get(const struct http_fields *fields, const char *name);
size_t http_fields_count(const struct http_fields *fields, const char *name);
void http_fields_remove(struct http_fields *fields, const char *name);
/* Neither copies the strings. "set" first removes every field of that name. */
void http_fields_add(struct arena *arena, struct http_fields *fields, const char *name,
		     const char *value);
void http_fields_set(struct arena *arena, struct http_fields *fields, const char *name,
		     const char *value);

/* For parsers: checks a field and adds a copy. Fails with EBADMSG, or E2BIG past the limit. */
int http_fields_accept(struct arena *arena, struct http_fields *fields, struct slice name,
		       struct slice value, struct error *err);
/* For parsers, after the last field: takes out the fields that concern one connection. */
int http_head_settle(struct http_head *head, struct error *err);
/* Removes those fields unread. */
void http_fields_drop_hop_by_hop(struct http_fields *fields);

/* Both copy every string. */
struct http_fields http_fields_copy(struct arena *arena, const struct http_fields *fields);
struct http_head *http_head_copy(struct arena *arena, const struct http_head *head);

bool http_method_is(const struct http_head *request, const char *method);
/* GET, HEAD and OPTIONS. */
bool http_method_is_safe(const struct http_head *request);
bool http_is_grpc(const struct http_head *head);
/* False for a 1xx, 204 or 304, and for the answer to HEAD, whatever length they state. */
bool http_response_has_body(const struct http_head *request, const struct http_head *response);
/* Whether, after this response, the connection carries bytes that are not HTTP. */
bool http_response_opens_tunnel(const struct http_head *request, const struct http_head *response);
