/* path.h: paths as text. Nothing here looks at a file system. */
#pragma once

#include "lib/arena.h"

#include <stdbool.h>

/* The absolute form without ".", "..", and doubled or trailing slashes. */
char *path_clean(struct arena *arena, const char *path);
/* Whether a clean path is "folder" or lies below it. */
bool path_is_within(const char *path, const char *folder);
