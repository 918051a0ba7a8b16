#include "broker/inspect/detector.h"

#include <sys/param.h>

#include "policy/ascii.h"

enum {
	NEAR_BYTES = 64
};

struct slice match_bytes(const struct match *match)
{
	return slice_from(slice_head(match->text, match->to), match->from);
}

struct slice match_before(const struct match *match, size_t len)
{
	return slice_from(slice_head(match->text, match->from),
			  match->from - MIN(len, match->from));
}

struct slice match_after(const struct match *match, size_t len)
{
	return slice_head(slice_from(match->text, match->to), len);
}

bool match_starts_word(const struct match *match)
{
	struct slice before = match_before(match, 2);

	return !before.len || !ascii_is_word_byte(before.ptr[before.len - 1], "") ||
	       slice_is(before, "\\n") || slice_is(before, "\\t") || slice_is(before, "\\r");
}

void match_grow_left(struct match *match, const char *others, size_t max)
{
	while (max-- && match->from && ascii_is_word_byte(match->text.ptr[match->from - 1], others))
		match->from--;
	/* Masking the letter of an escape would break the string that holds it. */
	if (slice_is(match_before(match, 1), "\\") && match->from < match->to)
		match->from++;
}

void match_grow_right(struct match *match, const char *others, size_t max)
{
	while (max-- && match->to < match->text.len &&
	       ascii_is_word_byte(match->text.ptr[match->to], others))
		match->to++;
}

bool match_is_near(const struct match *match, const char *words)
{
	return has_any_word(match_before(match, NEAR_BYTES), words) ||
	       has_any_word(match_after(match, NEAR_BYTES), words);
}

size_t find_word(struct slice text, struct slice word)
{
	for (size_t at = 0; at + word.len <= text.len; at++) {
		size_t same = 0;

		while (same < word.len && ascii_lower(text.ptr[at + same]) == word.ptr[same])
			same++;
		if (same == word.len)
			return at;
	}
	return text.len;
}

bool has_any_word(struct slice text, const char *words)
{
	struct slice rest = slice_of(words);
	struct slice word;

	while (slice_next(&rest, '|', &word))
		if (find_word(text, word) < text.len)
			return true;
	return false;
}
