/* buffer.h: owned bytes that grow up to a maximum set at birth.
 *
 * An append that would pass the maximum adds nothing and marks the buffer full; so does every
 * later one. A writer can therefore append freely and ask buffer_check once, before it uses the
 * bytes. They are always followed by a NUL. */
#pragma once

#include "lib/error.h"
#include "lib/scope.h"
#include "lib/slice.h"

struct buffer {
	char *bytes;
	size_t len, capacity, max;
	bool full;
};

#define BUFFER_MAX(max_bytes) ((struct buffer){ .max = (max_bytes) })
#define auto_buffer SCOPED(buffer_clear)

/* Both leave an empty buffer with the same maximum; only buffer_clear releases its memory. */
void buffer_clear(struct buffer *buffer);
void buffer_reset(struct buffer *buffer);

/* Each returns false when the buffer is full. */
bool buffer_add(struct buffer *buffer, struct slice bytes);
bool buffer_add_text(struct buffer *buffer, const char *text);
bool buffer_add_byte(struct buffer *buffer, char byte);
bool buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* Forgets the first len bytes. */
void buffer_drop(struct buffer *buffer, size_t len);

/* Fails with EFBIG, naming "what" and the limit, if anything did not fit. */
int buffer_check(const struct buffer *buffer, const char *what, struct error *err);
struct slice buffer_slice(const struct buffer *buffer);
const char *buffer_text(const struct buffer *buffer);
