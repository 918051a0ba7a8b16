/* slice.h: borrowed bytes with a length. Parsers take slices apart and do no pointer arithmetic. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct slice {
	const char *ptr;
	size_t len;
};

#define SLICE(literal) ((struct slice){ "" literal, sizeof(literal) - 1 })
/* The two arguments of "%.*s". */
#define SLICE_ARGS(s) (int)(s).len, (s).ptr ? (s).ptr : ""

/* NULL gives the empty slice. */
struct slice slice_of(const char *text);
bool slice_equal(struct slice a, struct slice b);
bool slice_is(struct slice s, const char *text);
/* Ignores the case of ASCII letters, whatever the locale. */
bool slice_is_nocase(struct slice s, const char *text);
bool slice_has(struct slice s, char byte);

/* Both stop at the end of s. */
struct slice slice_head(struct slice s, size_t len);
struct slice slice_from(struct slice s, size_t offset);
/* Without spaces, tabs and line ends at either end. */
struct slice slice_trim(struct slice s);

/* These shorten *s when they return true, and change nothing otherwise. */
bool slice_take(struct slice *s, size_t len, struct slice *taken);
bool slice_strip_prefix(struct slice *s, const char *prefix);
bool slice_strip_suffix(struct slice *s, const char *suffix);
/* *before gets what precedes the first separator, and *s what follows it. */
bool slice_cut(struct slice *s, char separator, struct slice *before);
/* As slice_cut, but the last piece needs no separator. False once *s is empty. */
bool slice_next(struct slice *s, char separator, struct slice *piece);

/* The whole slice as decimal digits: no spaces, no "+", no overflow. */
bool slice_to_u64(struct slice s, uint64_t *value);
bool slice_to_i64(struct slice s, int64_t *value);
/* Copies and terminates. False, with as much as fits, if the slice is too long. */
bool slice_copy(struct slice s, char *out, size_t size);
