/* event_hook.h: the "event-hooks" of fortrun.yaml. hooks/event.h runs them. */
#pragma once

#include "lib/fields.h"
#include "policy/url.h"

/* Bits. */
enum hook_event {
	EVENT_HOLD = 1 << 0,
	EVENT_FINDING = 1 << 1,
};

enum {
	EVENT_HOOKS_MAX = 16
};

struct event_hook {
	unsigned events;
	uint64_t timeout_ms;
	struct strings command; /* empty for a webhook */
	struct url url;
	struct endpoint reach; /* read only so that a mistake shows when the file is loaded */
	const char *credential;
	const struct node *node;
};

struct event_hooks {
	LIST(struct event_hook);
};

field_reader read_event_hooks;
