/* programs.h: find the other programs of this installation. */
#pragma once

#include "lib/arena.h"

/* The program beside this one if it is there, as in a build folder; else its path in "dir". */
const char *program_path(struct arena *arena, const char *name, const char *dir);
