#include "lib/sealed.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "lib/file.h"

enum {
	SEALS = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE
};

int sealed_make(const struct slice *parts, size_t count, struct error *err)
{
	auto_close int fd = memfd_create("sealed", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	int result = fd;

	for (size_t i = 0; result >= 0 && i < count; i++)
		result = file_write_all(fd, parts[i]);
	if (result < 0 || lseek(fd, 0, SEEK_SET) < 0 || fcntl(fd, F_ADD_SEALS, SEALS) < 0)
		return error_errno(err, "make a file in memory");
	return take_fd(&fd);
}

int sealed_map(int fd, size_t max_bytes, struct slice *bytes, struct error *err)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat status;

	if (seals < 0 || (seals & SEALS) != SEALS || fstat(fd, &status) < 0)
		return error_set(err, EBADF, "a file that was passed is not sealed");

	size_t len = (size_t)status.st_size;

	if (len > max_bytes)
		return error_set(err, EFBIG, "a file that was passed is over %zu bytes", max_bytes);

	const char *start = len ? mmap(NULL, len, PROT_READ, MAP_PRIVATE, fd, 0) : "";

	if (start == MAP_FAILED)
		return error_errno(err, "map a file");
	*bytes = (struct slice){ start, len };
	return 0;
}

void sealed_unmap(struct slice *bytes)
{
	if (bytes->len)
		munmap((void *)bytes->ptr, bytes->len);
	*bytes = (struct slice){ 0 };
}
