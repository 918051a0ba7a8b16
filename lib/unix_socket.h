/* unix_socket.h: sockets at paths of any length. "dir_fd" and "path" are as for openat. */
#pragma once

#include "lib/error.h"

/* Non-blocking, with mode 0666: the folder decides who gets there. */
int unix_socket_listen(int dir_fd, const char *name, int type, struct error *err);
int unix_socket_connect(int dir_fd, const char *path, int type, struct error *err);
