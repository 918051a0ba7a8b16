/* support.h: what the tests of policies, and of the formats that they read, share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/buffer.h"
#include "policy/policy.h"

#define UNUSED __attribute__((unused))

#define for_each_case(item, cases) \
	for (__auto_type(item) = &(cases)[0]; (item) < &(cases)[COUNT_OF(cases)]; (item)++)

static inline void assert_done(int result, const struct error *err)
{
	if (result >= 0)
		return;
	fail_msg("%s", err->text);
	abort(); /* analysers cannot see that fail_msg never returns */
}

static inline void assert_refusal(int result, const struct error *err, const char *input,
				  const char *message)
{
	if (result >= 0 || !strstr(err->text, message))
		fail_msg("%.300s\ngave \"%s\", not \"%s\"", input,
			 result < 0 ? err->text : "success", message);
}

/* "yaml" lacks the line with the version. */
static inline int try_policy(struct arena *arena, const char *yaml, struct policy *policy,
			     struct error *err)
{
	return policy_parse(arena, "p.yaml", "p",
			    slice_of(arena_printf(arena, "version: 1\n%s", yaml)), policy, err);
}

static inline const struct policy *policy_of(struct arena *arena, const char *yaml)
{
	struct policy *policy = arena_alloc(arena, sizeof(*policy));
	struct error err;

	assert_done(try_policy(arena, yaml, policy, &err), &err);
	return policy;
}

/* The same on every machine, for a given seed. */
static inline size_t random_below(uint64_t *seed, size_t limit)
{
	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (size_t)(*seed >> 33) % limit;
}

static inline const char *random_join(struct arena *arena, uint64_t *seed,
				      const char *const *pieces, size_t count, size_t most)
{
	const char *text = "";

	for (size_t left = random_below(seed, most + 1); left; left--)
		text = arena_printf(arena, "%s%s", text, pieces[random_below(seed, count)]);
	return text;
}
