/* testing.h: cmocka, and seeded randomness for the broker's property tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/buffer.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Below "bound". The sequence is the same in every run. */
static inline size_t random_below(size_t bound)
{
	static uint64_t seed = 0x9e3779b97f4a7c15;

	seed ^= seed << 13;
	seed ^= seed >> 7;
	seed ^= seed << 17;
	return (size_t)(seed >> 16) % bound;
}

/* Copies "original" with a few bytes dropped, replaced or added, often ones that parsers act on. */
static inline void mutate(struct buffer *out, struct slice original)
{
	static const char telling[] = "\r\n\t :;,/0f\x7f\xc0";

	buffer_reset(out);
	for (size_t i = 0; i < original.len; i++) {
		size_t choice = random_below(original.len * 2);

		if (choice == 0)
			buffer_add_byte(out, (char)random_below(256));
		if (choice == 1 || choice == 2)
			buffer_add_byte(out, telling[random_below(sizeof(telling))]);
		if (choice > 1 && choice != 3)
			buffer_add_byte(out, original.ptr[i]);
	}
}
