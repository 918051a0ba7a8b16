#include "tests/unit/ledger/bed.h"

#include "ledger/tasks.h"
#include "lib/clock.h"

/* Receipts of one microsecond have no order. */
static void let_time_pass(void)
{
	usleep(10);
}

static void chains_are_merged_by_time(void **state)
{
	struct bed *bed = *state;
	struct ledger_writer *writers[5] = { 0 };
	struct strings expected = { 0 };
	unsigned seed = 5;

	for (unsigned i = 0; i < 200; i++) {
		unsigned number = i < 5 ? 4 - i : bed_random(&seed, 5);
		const char *target = arena_printf(&bed->arena, "/%u", i);

		if (!writers[number])
			writers[number] = bed_start(bed, number);
		bed_add(bed, writers[number], "allowed", target);
		strings_add(&bed->arena, &expected, target);
		let_time_pass();
	}
	for (size_t i = 0; i < COUNT_OF(writers); i++)
		bed_end(bed, writers[i]);
	assert_string_equal(bed_column(bed, (struct receipt_filter){ .kind = "request" }, "target"),
			    strings_join(&bed->arena, &expected, " "));
}

static void filters_combine(void **state)
{
	struct bed *bed = *state;
	struct ledger_writer *writer = bed_start(bed, 1);

	bed_add(bed, writer, "denied", "/early");
	let_time_pass();

	struct timestamp middle = clock_timestamp();

	bed_add(bed, writer, "denied", "/late");
	bed_end(bed, writer);
	bed_run(bed, 2, 1);

	const struct {
		struct receipt_filter filter;
		const char *targets;
	} cases[] = {
		{ { .kind = "request" }, "/early /late /0" },
		{ { .outcome = "denied" }, "/early /late" },
		{ { .outcome = "denied", .since = middle.text }, "/late" },
		{ { .kind = "request", .agent = "even" }, "/0" },
		{ { .kind = "request", .owner = "user:ci", .task = bed_task(bed, 2) }, "/0" },
		{ { .owner = "user:c" }, "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(bed_column(bed, cases[i].filter, "target"), cases[i].targets);
}

static void a_task_is_found_by_a_prefix_or_its_container(void **state)
{
	struct bed *bed = *state;
	const char *task = NULL;

	bed_run(bed, 1, 0);
	bed_run(bed, 12, 0);
	assert_ok(bed, ledger_find_task(&bed->arena, bed->fd, "000c", &task, &bed->err));
	assert_string_equal(task, bed_task(bed, 12));
	assert_ok(bed, ledger_find_task(&bed->arena, bed->fd, "box-1", &task, &bed->err));
	assert_string_equal(task, bed_task(bed, 1));
	assert_int_equal(ledger_find_task(&bed->arena, bed->fd, "000", &task, &bed->err), -1);
	assert_int_equal(bed->err.code, EINVAL);
	assert_int_equal(ledger_find_task(&bed->arena, bed->fd, "../keys", &task, &bed->err), -1);
	assert_int_equal(bed->err.code, ENOENT);
	assert_int_equal(ledger_find_task(&bed->arena, bed->fd, "", &task, &bed->err), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BED_TEST(chains_are_merged_by_time),
		BED_TEST(filters_combine),
		BED_TEST(a_task_is_found_by_a_prefix_or_its_container),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
