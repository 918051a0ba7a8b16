#include "lib/unix_socket.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "lib/scope.h"

/* An address holds only 107 bytes, so each is given by way of a descriptor. */
int unix_socket_listen(int dir_fd, const char *name, int type, struct error *err)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	auto_close int fd = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", dir_fd, name);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    fchmodat(dir_fd, name, 0666, 0) < 0 ||
	    (type != SOCK_DGRAM && listen(fd, SOMAXCONN) < 0))
		return error_errno(err, "listen on %s", name);
	return take_fd(&fd);
}

int unix_socket_connect(int dir_fd, const char *path, int type, struct error *err)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	auto_close int file = openat(dir_fd, path, O_PATH | O_CLOEXEC);
	auto_close int fd = file < 0 ? -1 : socket(AF_UNIX, type | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return error_errno(err, "connect to %s", path);
	return take_fd(&fd);
}
