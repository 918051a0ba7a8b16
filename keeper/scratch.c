#include "keeper/scratch.h"

#include <fcntl.h>

#include "lib/arena.h"

int scratch_file_open(const char *data_dir)
{
	auto_arena struct arena arena = { 0 };
	int fd = open(data_dir, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);

	if (fd >= 0 || errno != EOPNOTSUPP)
		return fd;

	char *path = arena_printf(&arena, "%s/.scratch-XXXXXX", data_dir);

	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}
