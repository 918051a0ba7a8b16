/* syscalls.h: system calls that the C library lacks, or that need care. Each sets errno. */
#pragma once

#include <linux/openat2.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Always close-on-exec. Retries when a rename or mount elsewhere made the kernel give up. */
int sys_openat2(int dir_fd, const char *path, int flags, uint64_t resolve);
/* Closes every descriptor from "first" up, but those in "keep", which may hold -1. */
int sys_close_all(int first, const int *keep, size_t count);
/* Whether the descriptor became readable, or hung up. A negative time waits for ever. */
bool sys_wait_readable(int fd, int timeout_ms);
/* No signal blocked, and each with its default action. */
void sys_reset_signals(void);
