/* withhold.h: keep what a detector matches out of the receipts, whatever the policy's actions. */
#pragma once

#include "lib/buffer.h"

/* What a receipt says in its place. */
#define WITHHELD "[withheld]"

/* True also for text that cannot be read to its end. */
bool withhold_text(struct slice text);
/* The same for a host's name, whose labels may each hold a piece. */
bool withhold_name(struct slice name);
/* Appends the name, and on another line the name without what parts its labels. */
void withhold_spell_name(struct buffer *out, struct slice name);
