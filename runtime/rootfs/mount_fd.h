/* mount_fd.h: the kernel's mount API, in which a mount is a descriptor.
 *
 * A new mount is detached: it is set up in private, and seen only once it is attached. */
#pragma once

#include "spec/mount_options.h"

/* "data" holds "KEY" and "KEY=VALUE" options; "attributes" is MOUNT_ATTR_* bits. */
int mount_fd_new(const char *type, const char *source, const struct strings *data,
		 uint64_t attributes, struct error *err);
/* A small tmpfs of the runtime's own. "label" is its SELinux context, or NULL. */
int mount_fd_new_tmpfs(struct arena *arena, mode_t mode, const char *label, struct error *err);
/* A bind mount of the file itself, even of a link. "flags" is 0 or AT_RECURSIVE. */
int mount_fd_clone(int fd, unsigned flags, struct error *err);
int mount_fd_attach(int mount_fd, int target_fd, struct error *err);
/* Clones and attaches in one step, and returns the new mount. */
int mount_fd_bind(int source_fd, int target_fd, unsigned flags, struct error *err);

int mount_fd_set(int mount_fd, unsigned flags, struct mount_attributes attributes,
		 struct error *err);
int mount_fd_set_readonly(int mount_fd, unsigned flags, struct error *err);
/* MS_PRIVATE and the like, perhaps with MS_REC. 0 changes nothing. */
int mount_fd_set_propagation(int mount_fd, unsigned long propagation, struct error *err);
/* Changes the options of the file system itself, and so of every mount of it. */
int mount_fd_reconfigure(int mount_fd, const struct strings *data, struct error *err);
