/* text.h: check text that others wrote, and make it safe to show. */
#pragma once

#include "lib/buffer.h"

/* Takes one well-formed UTF-8 character. False at the end, or at a byte that starts none. */
bool text_next_char(struct slice *text, uint32_t *code_point);
bool text_is_utf8(struct slice text);
/* Controls, line separators and the characters that reorder or hide text. */
bool text_char_is_unsafe(uint32_t code_point);
/* Appends the text with unsafe characters and stray bytes spelled out: \x1b, \u202e. */
void text_escape(struct buffer *out, struct slice text);

/* Finds the known word that is closest to a mistyped one. Offer it each candidate. */
struct nearest {
	const char *typed;
	const char *best; /* NULL until something is offered */
	size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);
