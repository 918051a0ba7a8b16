/* The fold is driven as the writer drives it, on a clock of the test's own. */
#include "tests/unit/ledger/bed.h"

#include <stdio.h>

#include "ledger/fold.h"

struct tally {
	struct fold fold;
	uint64_t now_ms, lines, shown;
};

/* Returns whether the refusal gets a receipt of its own. */
static bool refuse(struct tally *tally, unsigned reason, unsigned target)
{
	char texts[2][16];
	struct receipt refusal = { "request", "denied", .reason = texts[0], .target = texts[1] };

	snprintf(texts[0], sizeof(texts[0]), "%u", reason);
	snprintf(texts[1], sizeof(texts[1]), "%u", target);

	struct fold_group *group = fold_group_for(&tally->fold, &refusal, tally->now_ms);

	if (group && group->first_seq) {
		group->count++;
		return false;
	}
	tally->lines++;
	tally->shown++;
	if (group)
		group->first_seq = tally->lines;
	return true;
}

static void tick(struct tally *tally)
{
	for (size_t i = 0; i < COUNT_OF(tally->fold.groups); i++) {
		tally->lines += tally->fold.groups[i].count > 0;
		tally->shown += tally->fold.groups[i].count;
		tally->fold.groups[i].count = 0;
	}
}

static void ordinary_refusals_each_get_a_receipt(void **state)
{
	struct tally tally = { .now_ms = 1 };

	(void)state;
	for (unsigned i = 0; i < FOLD_BURST; i++)
		assert_true(refuse(&tally, 0, i));
	for (unsigned i = 0; i < 1000; i++) {
		tally.now_ms += 1000 / FOLD_PER_SECOND;
		assert_true(refuse(&tally, 0, FOLD_BURST + i));
	}
	fold_clear(&tally.fold);
}

static void a_repeat_after_a_pause_gets_a_receipt(void **state)
{
	struct tally tally = { .now_ms = 1 };

	(void)state;
	assert_true(refuse(&tally, 0, 0));
	assert_false(refuse(&tally, 0, 0));
	tick(&tally);
	tally.now_ms += FOLD_QUIET_MS;
	assert_true(refuse(&tally, 0, 0));
	fold_clear(&tally.fold);
}

static void a_flood_does_not_hide_a_refusal_for_another_reason(void **state)
{
	struct tally tally = { .now_ms = 1 };

	(void)state;
	for (unsigned i = 0; i < 3 * FOLD_BURST; i++)
		refuse(&tally, 0, i);
	assert_false(refuse(&tally, 0, 3 * FOLD_BURST));
	assert_true(refuse(&tally, 1, 0));
	fold_clear(&tally.fold);
}

static void growth_is_bounded_and_nothing_is_lost_in_any_flood(void **state)
{
	static const unsigned varieties[] = { 1, 7, 40, 1000000 };
	unsigned seed = 3;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(varieties) * COUNT_OF(varieties); i++) {
		struct tally tally = { .now_ms = 1 };

		for (int second = 0; second < 10; second++) {
			uint64_t lines_before = tally.lines;

			for (int j = 0; j < 2000; j++) {
				tally.now_ms += j % 2 == 0;
				refuse(&tally, bed_random(&seed, varieties[i / 4]),
				       bed_random(&seed, varieties[i % 4]));
			}
			tick(&tally);
			if (second >= 5)
				assert_in_range(tally.lines - lines_before, 1, 100);
		}
		assert_int_equal(tally.shown, 20000);
		fold_clear(&tally.fold);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ordinary_refusals_each_get_a_receipt),
		cmocka_unit_test(a_repeat_after_a_pause_gets_a_receipt),
		cmocka_unit_test(a_flood_does_not_hide_a_refusal_for_another_reason),
		cmocka_unit_test(growth_is_bounded_and_nothing_is_lost_in_any_flood),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
