/* features.h: the OCI features document: what is implemented, whatever this host can do. */
#pragma once

#include "lib/arena.h"
#include "lib/buffer.h"

void features_write(struct arena *arena, struct buffer *json);
