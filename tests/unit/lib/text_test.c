#include "lib/text.h"

#include "lib/path.h"
#include "tests/unit/policy/support.h"

static void numbers_parse_whole_or_not_at_all(UNUSED void **state)
{
	static const char *const bad[] = { "",   "-",   "+1",  " 1",
					   "1 ", "1.0", "0x1", "18446744073709551616" };
	uint64_t natural;
	int64_t integer;

	for_each_case (text, bad) {
		assert_false(slice_to_u64(slice_of(*text), &natural));
		assert_false(slice_to_i64(slice_of(*text), &integer));
	}
	assert_true(slice_to_u64(SLICE("18446744073709551615"), &natural) && natural == UINT64_MAX);
	assert_true(slice_to_i64(SLICE("-9223372036854775808"), &integer) && integer == INT64_MIN);
	assert_false(slice_to_i64(SLICE("9223372036854775808"), &integer));
}

static void a_full_buffer_stays_full(UNUSED void **state)
{
	auto_buffer struct buffer buffer = BUFFER_MAX(4);
	struct error err;

	assert_true(buffer_printf(&buffer, "%d", 123));
	assert_false(buffer_add_text(&buffer, "45"));
	assert_false(buffer_add_byte(&buffer, '4'));
	assert_string_equal(buffer_text(&buffer), "123");
	assert_refusal(buffer_check(&buffer, "it", &err), &err, "",
		       "it is larger than the limit of 4");
	buffer_reset(&buffer);
	assert_true(buffer_add_text(&buffer, "abcd"));
}

static void controls_and_stray_bytes_are_spelled_out(UNUSED void **state)
{
	auto_buffer struct buffer out = BUFFER_MAX(100);

	text_escape(&out, SLICE("\xc3\xa9\x1b[2J\n\xe2\x80\xae\xff"));
	assert_string_equal(buffer_text(&out), "\xc3\xa9\\x1b[2J\\x0a\\u202e\\xff");
}

static void paths_are_cleaned_and_compared_by_whole_names(UNUSED void **state)
{
	static const struct pair cases[] = {
		{ "", "/" },
		{ "a//b/", "/a/b" },
		{ "/a/./b/../c", "/a/c" },
		{ "/../../a/..", "/" },
		{ "/a/...", "/a/..." },
	};
	auto_arena struct arena arena = { 0 };

	for_each_case (c, cases)
		assert_string_equal(path_clean(&arena, c->key), c->value);
	assert_true(path_is_within("/run/a", "/run") && path_is_within("/run", "/run") &&
		    path_is_within("/run", "/"));
	assert_false(path_is_within("/runner", "/run") || path_is_within("/", "/run"));
}

static void a_long_context_never_pushes_out_the_cause(UNUSED void **state)
{
	struct error err;

	errno = ENOENT;
	error_format_errno(&err, "open %2000s", "x");
	error_prepend(&err, "%2000s", "y");
	assert_int_equal(err.code, ENOENT);
	assert_non_null(strstr(err.text, "No such file or directory"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_parse_whole_or_not_at_all),
		cmocka_unit_test(a_full_buffer_stays_full),
		cmocka_unit_test(controls_and_stray_bytes_are_spelled_out),
		cmocka_unit_test(paths_are_cleaned_and_compared_by_whole_names),
		cmocka_unit_test(a_long_context_never_pushes_out_the_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
