/* support.h: configurations for tests, written with ' in place of ". */
#pragma once

#include "spec/spec.h"
#include "tests/unit/policy/support.h"

/* Each part is further members of that object, or NULL. */
struct parts {
	const char *top, *process, *os;
};

static inline int try_spec(struct arena *arena, struct parts parts, struct spec *spec,
			   struct error *err)
{
	char *text = arena_printf(arena,
				  "{'ociVersion': '1.0.2', 'root': {'path': '/image'}, %s%s"
				  "'process': {%s%s'args': ['sh'], 'cwd': '/'}, 'linux': {%s}}",
				  parts.top ?: "", parts.top ? ", " : "", parts.process ?: "",
				  parts.process ? ", " : "", parts.os ?: "");

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';
	return spec_parse(arena, "config.json", slice_of(text), spec, err);
}
