#include "lib/units.h"

#include "tests/unit/policy/support.h"

typedef int parser(const char *text, uint64_t *value, struct error *err);

static void amounts_are_read_as_people_write_them(UNUSED void **state)
{
	static const struct {
		parser *parse;
		const char *text;
		uint64_t value;
	} cases[] = {
		{ units_parse_count, " 1024 ", 1024 },
		{ units_parse_bytes, "4Gi", 4ULL << 30 },
		{ units_parse_bytes, "4g", 4ULL << 30 },
		{ units_parse_bytes, "4 GiB", 4ULL << 30 },
		{ units_parse_bytes, "512MB", 512 << 20 },
		{ units_parse_bytes, "1.5G", 3 << 29 },
		{ units_parse_bytes, "4096", 4096 },
		{ units_parse_millicpus, "1.5", 1500 },
		{ units_parse_millicpus, ".25", 250 },
		{ units_parse_millicpus, "500m", 500 },
		{ units_parse_duration_ms, "500ms", 500 },
		{ units_parse_duration_ms, "1h30m", 5400000 },
		{ units_parse_duration_ms, "1h 30m", 5400000 },
		{ units_parse_duration_ms, "1.5h", 5400000 },
		{ units_parse_duration_ms, "2d", 172800000 },
	};

	for_each_case (c, cases) {
		struct error err;
		uint64_t value = 0;

		assert_done(c->parse(c->text, &value, &err), &err);
		assert_int_equal(value, c->value);
	}
}

static void anything_else_is_refused_with_an_example(UNUSED void **state)
{
	static const struct {
		parser *parse;
		const char *text, *message;
	} cases[] = {
		{ units_parse_count, "", "such as 1024" },
		{ units_parse_count, "-1", "such as 1024" },
		{ units_parse_count, "1,024", "such as 1024" },
		{ units_parse_count, "0", "more than zero" },
		{ units_parse_count, "9223372036854775808", "such as 1024" },
		{ units_parse_bytes, "1.5", "such as 512Mi" },
		{ units_parse_bytes, "1,5G", "such as 512Mi" },
		{ units_parse_bytes, "4X", "such as 512Mi" },
		{ units_parse_bytes, "G", "such as 512Mi" },
		{ units_parse_bytes, "16777216Ti", "such as 512Mi" },
		{ units_parse_millicpus, "1e3", "such as 1.5" },
		{ units_parse_millicpus, "0.0001", "more than zero" },
		{ units_parse_duration_ms, "30", "with a unit" },
		{ units_parse_duration_ms, "1h30", "with a unit" },
		{ units_parse_duration_ms, "1M", "with a unit" },
		{ units_parse_duration_ms, "0s", "more than zero" },
		{ units_parse_duration_ms, "999999999999999d", "with a unit" },
	};

	for_each_case (c, cases) {
		struct error err;
		uint64_t value;

		assert_refusal(c->parse(c->text, &value, &err), &err, c->text, c->message);
	}
}

static void what_is_formatted_is_read_back(UNUSED void **state)
{
	static const struct {
		parser *parse;
		const char *(*format)(struct arena *arena, uint64_t value);
	} kinds[] = {
		{ units_parse_count, units_format_count },
		{ units_parse_bytes, units_format_bytes },
		{ units_parse_millicpus, units_format_millicpus },
		{ units_parse_duration_ms, units_format_duration_ms },
	};
	auto_arena struct arena arena = { 0 };
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		for_each_case (kind, kinds) {
			uint64_t value = (random_below(&seed, 4000) + 1) << random_below(&seed, 20);
			uint64_t back = 0;
			struct error err;

			assert_done(kind->parse(kind->format(&arena, value), &back, &err), &err);
			assert_int_equal(back, value);
		}
	}
	assert_string_equal(units_format_bytes(&arena, 3 << 29), "1536Mi");
	assert_string_equal(units_format_millicpus(&arena, 1050), "1.05");
	assert_string_equal(units_format_duration_ms(&arena, 5400000), "1h30m");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(amounts_are_read_as_people_write_them),
		cmocka_unit_test(anything_else_is_refused_with_an_example),
		cmocka_unit_test(what_is_formatted_is_read_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
