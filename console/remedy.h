/* remedy.h: put a receipt into words, and say what would have allowed a refusal. */
#pragma once

#include "ledger/record.h"

struct remedy {
	const char *explanation;
	const char *change; /* NULL unless something was refused or cut short */
};

struct remedy remedy_for(struct arena *arena, const struct record *record);
