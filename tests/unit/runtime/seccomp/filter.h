/* filter.h: read a profile from text, and run a BPF program as the kernel would. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

#include "spec/seccomp.h"

#define JSON(...) #__VA_ARGS__

int profile_try(struct arena *arena, const char *json, struct spec_seccomp **out,
		struct error *err);
struct spec_seccomp *profile_from(struct arena *arena, const char *json);

struct filter_run {
	uint32_t result;
	size_t steps;
	bool saw_arguments; /* then the kernel cannot cache the result */
};

struct filter_run filter_run(const struct sock_fprog *program, const struct seccomp_data *call);
