/* no_images.c: a cross build cannot run precompile, so its broker compiles when it starts. */
#include "broker/inspect/database.h"

const struct slice database_images[DIRECTIONS];
