#include "lib/programs.h"

#include <libgen.h>

const char *program_path(struct arena *arena, const char *name, const char *dir)
{
	auto_free char *self = realpath("/proc/self/exe", NULL);
	const char *beside = self ? arena_printf(arena, "%s/%s", dirname(self), name) : NULL;

	return beside && access(beside, F_OK) == 0 ? beside
						   : arena_printf(arena, "%s/%s", dir, name);
}
