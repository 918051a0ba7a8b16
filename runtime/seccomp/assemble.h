/* assemble.h: write a decision graph as classic BPF.
 *
 * Uses only the instructions that the kernel can follow when it works out which system calls are
 * always allowed (Linux 5.11), so those calls never run the filter. */
#pragma once

#include "runtime/seccomp/decision.h"

/* The code lives in "arena". Fails if it is longer than the kernel takes. */
int decision_assemble(struct arena *arena, const struct decision *root, struct sock_fprog *out,
		      struct error *err);
