/* resolve.h: find and make paths inside a root, by descriptor. */
#pragma once

#include <sys/stat.h>

#include "runtime/rootfs/rootfs.h"

/* These return O_PATH descriptors. "flags" may hold O_NOFOLLOW and O_DIRECTORY. */
int resolve_path(int root_fd, const char *path, int flags, struct error *err);
/* The same, but no part of the path may be a symbolic link. */
int resolve_literal(int root_fd, const char *path, int flags, struct error *err);
/* Whether the path leads to "fd" without a link, or without leaving the image. If not, the image
 * has chosen something in a mount, which may be the host's. */
bool resolve_is_unsteered(int root_fd, const char *path, int fd);
/* Makes the path if it is missing, with its parents, as an S_IFDIR or an S_IFREG. A dangling link
 * gets its target made. Works in an image that cannot be written. */
int resolve_or_make(struct rootfs *rootfs, const char *path, mode_t type, struct error *err);

/* Makes "name" in the folder *dir_fd. Where that cannot be written it is shadowed first, and
 * *dir_fd becomes the shadow. */
int resolve_make_entry(struct rootfs *rootfs, int *dir_fd, const char *name, mode_t mode,
		       dev_t device, struct error *err);

bool fd_is_on(int fd, long filesystem_magic);
/* The same file, through the same mount. */
bool fd_is_same(int a, int b);
