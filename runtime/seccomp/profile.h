/* profile.h: compile a caller's profile. The only user of libseccomp, which thereby settles what a
 * profile means. */
#pragma once

#include <linux/filter.h>

#include "lib/buffer.h"
#include "spec/seccomp.h"

/* The code lives in the arena, and may be longer than the kernel takes. */
int profile_compile(struct arena *arena, const struct spec_seccomp *profile, struct sock_fprog *out,
		    struct error *err);
/* Appends bytes that differ whenever profile_compile's result could. */
void profile_describe(const struct spec_seccomp *profile, struct buffer *out);
