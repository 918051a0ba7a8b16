#include "lib/text.h"

#include <ctype.h>
#include <sys/param.h>

bool text_next_char(struct slice *text, uint32_t *code_point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	struct slice rest = *text;
	struct slice bytes;

	if (!text->len)
		return false;

	uint8_t lead = (uint8_t)text->ptr[0];
	size_t len = lead < 0x80 ? 1 : lead < 0xc0 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;

	if (!len || lead > 0xf4 || !slice_take(&rest, len, &bytes))
		return false;

	uint32_t value = len == 1 ? lead : lead & (0xffU >> (len + 1));

	for (size_t i = 1; i < len; i++) {
		if (((uint8_t)bytes.ptr[i] & 0xc0) != 0x80)
			return false;
		value = value << 6 | ((uint8_t)bytes.ptr[i] & 0x3f);
	}
	if (value < smallest[len] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return false;
	*code_point = value;
	*text = rest;
	return true;
}

bool text_is_utf8(struct slice text)
{
	uint32_t unused;
	size_t ascii = 0;

	while (ascii < text.len && (uint8_t)text.ptr[ascii] < 0x80)
		ascii++;
	for (text = slice_from(text, ascii); text_next_char(&text, &unused);)
		;
	return text.len == 0;
}

bool text_char_is_unsafe(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c <= 0x9f) || c == 0x61c || (c >= 0x200b && c <= 0x200f) ||
	       (c >= 0x2028 && c <= 0x202e) || (c >= 0x2060 && c <= 0x2069) || c == 0xfeff ||
	       (c >= 0xe0000 && c <= 0xe007f);
}

void text_escape(struct buffer *out, struct slice text)
{
	while (text.len) {
		struct slice start = text;
		uint32_t c;

		if (!text_next_char(&text, &c)) {
			buffer_printf(out, "\\x%02x", (uint8_t)text.ptr[0]);
			text = slice_from(text, 1);
		} else if (!text_char_is_unsafe(c)) {
			buffer_add(out, slice_head(start, start.len - text.len));
		} else if (c < 0x80) {
			buffer_printf(out, "\\x%02x", c);
		} else {
			buffer_printf(out, c > 0xffff ? "\\U%08x" : "\\u%04x", c);
		}
	}
}

/* Levenshtein distance, ignoring case, over the first 63 bytes. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t row[64] = { 0 };
	size_t a_len = strnlen(a, 63);
	size_t b_len = strnlen(b, 63);

	for (size_t j = 0; j <= b_len; j++)
		row[j] = j;
	for (size_t i = 1; i <= a_len; i++) {
		size_t diagonal = row[0];

		row[0] = i;
		for (size_t j = 1; j <= b_len; j++) {
			size_t replace = diagonal +
					 (tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]));
			size_t insert = MIN(row[j], row[j - 1]) + 1;

			diagonal = row[j];
			row[j] = MIN(replace, insert);
		}
	}
	return row[b_len];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	size_t distance = edit_distance(nearest->typed, candidate);

	if (!nearest->best || distance < nearest->distance) {
		nearest->best = candidate;
		nearest->distance = distance;
	}
}
