#include "lib/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "lib/arena.h"

void buffer_clear(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = BUFFER_MAX(buffer->max);
}

void buffer_reset(struct buffer *buffer)
{
	buffer_drop(buffer, buffer->len);
	buffer->full = false;
}

static bool make_room(struct buffer *buffer, size_t len)
{
	if (buffer->full || len > buffer->max - buffer->len) {
		buffer->full = true;
		return false;
	}
	if (!buffer->bytes || buffer->len + len >= buffer->capacity) {
		size_t wanted = buffer->len * 2 + len + 255;

		buffer->capacity = (wanted < buffer->max ? wanted : buffer->max) + 1;
		buffer->bytes = xrealloc(buffer->bytes, buffer->capacity);
	}
	return true;
}

bool buffer_add(struct buffer *buffer, struct slice bytes)
{
	if (!make_room(buffer, bytes.len))
		return false;
	if (bytes.len)
		memcpy(buffer->bytes + buffer->len, bytes.ptr, bytes.len);
	buffer->len += bytes.len;
	buffer->bytes[buffer->len] = '\0';
	return true;
}

bool buffer_add_text(struct buffer *buffer, const char *text)
{
	return buffer_add(buffer, slice_of(text));
}

bool buffer_add_byte(struct buffer *buffer, char byte)
{
	return buffer_add(buffer, (struct slice){ &byte, 1 });
}

bool buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	int len = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (!make_room(buffer, len < 0 ? SIZE_MAX : (size_t)len))
		return false;
	va_start(args, format);
	vsnprintf(buffer->bytes + buffer->len, (size_t)len + 1, format, args);
	va_end(args);
	buffer->len += (size_t)len;
	return true;
}

void buffer_drop(struct buffer *buffer, size_t len)
{
	struct slice rest = slice_from(buffer_slice(buffer), len);

	if (!buffer->bytes)
		return;
	memmove(buffer->bytes, rest.ptr, rest.len + 1);
	buffer->len = rest.len;
}

int buffer_check(const struct buffer *buffer, const char *what, struct error *err)
{
	if (buffer->full)
		return error_set(err, EFBIG, "%s is larger than the limit of %zu bytes", what,
				 buffer->max);
	return 0;
}

struct slice buffer_slice(const struct buffer *buffer)
{
	return (struct slice){ buffer_text(buffer), buffer->len };
}

const char *buffer_text(const struct buffer *buffer)
{
	return buffer->bytes ? buffer->bytes : "";
}
