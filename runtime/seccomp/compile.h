/* compile.h: make one small BPF program out of our guards and a caller's profile.
 *
 * libseccomp's program tests the system calls one after another, and the kernel takes milliseconds
 * to load it. We work out what it does with each call, put the guards in front, and search among
 * the ranges of calls that end alike. */
#pragma once

#include "runtime/seccomp/guard.h"
#include "spec/seccomp.h"

/* "profile" may be NULL, and the set of guards may be empty. The code lives in the arena. */
int filter_compile(struct arena *arena, const struct spec_seccomp *profile,
		   const struct guard_setting *guard, struct sock_fprog *out, struct error *err);
/* Appends bytes that differ whenever filter_compile's result could. */
void filter_describe(const struct spec_seccomp *profile, const struct guard_setting *guard,
		     struct buffer *out);
