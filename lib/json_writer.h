/* json_writer.h: append compact JSON to a buffer.
 *
 * "key" names the member inside a map, and is NULL elsewhere. Any bytes make a valid string:
 * what is not UTF-8 becomes U+FFFD, and characters that a terminal would act on are escaped.
 * Ask buffer_check once at the end. */
#pragma once

#include "lib/buffer.h"
#include "lib/fields.h"

void json_open_map(struct buffer *out, const char *key);
void json_close_map(struct buffer *out);
void json_open_list(struct buffer *out, const char *key);
void json_close_list(struct buffer *out);

/* Writes nothing if "text" is NULL. */
void json_put_text(struct buffer *out, const char *key, const char *text);
void json_put_slice(struct buffer *out, const char *key, struct slice text);
void json_put_strings(struct buffer *out, const char *key, const struct strings *list);
void json_put_pairs(struct buffer *out, const char *key, const struct pairs *pairs);
void json_put_u64(struct buffer *out, const char *key, uint64_t value);
void json_put_i64(struct buffer *out, const char *key, int64_t value);
void json_put_bool(struct buffer *out, const char *key, bool value);
void json_put_node(struct buffer *out, const char *key, const struct node *node);
/* "json" is trusted to be one valid value. */
void json_put_raw(struct buffer *out, const char *key, struct slice json);
