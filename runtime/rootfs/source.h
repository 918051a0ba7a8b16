/* source.h: the host's side of a bind mount. */
#pragma once

#include "spec/spec.h"

/* Returns a detached mount of the source, idmapped if the mount asks for that. An idmap needs the
 * runtime's own privileges; without mappings of its own it takes those of the process init_pid. */
int source_open(struct arena *arena, const struct spec_mount *mount, pid_t init_pid,
		struct error *err);
