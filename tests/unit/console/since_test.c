#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "console/since.h"
#include "lib/list.h"

static void moments_become_utc(void **state)
{
	static const char *const cases[][2] = {
		{ "90m", "2001-09-09T00:16:40.000000Z" },
		{ "20000d", "1970-01-01T00:00:00.000000Z" },
		{ "2028-02-29", "2028-02-29T00:00:00.000000Z" },
		{ "2030-01-31 09:05", "2030-01-31T09:05:00.000000Z" },
		{ "2030-01-31T09:05:07.25Z", "2030-01-31T09:05:07.250000Z" },
		{ "2030-01-31t09:05:07.123456789012z", "2030-01-31T09:05:07.123456Z" },
		{ "2030-01-01T01:00:00+05:30", "2029-12-31T19:30:00.000000Z" },
		{ "2030-01-01T01:00:00-0800", "2030-01-01T09:00:00.000000Z" },
		{ "10" },
		{ "yesterday" },
		{ "2030-02-30" },
		{ "2030-00-10" },
		{ "2030-01-31T24:00" },
		{ "2030-01-31T09:00Zx" },
		{ "" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct timestamp moment;
		struct error err;

		assert_int_equal(
			since_parse(cases[i][0], (struct timespec){ 1000000000 }, &moment, &err),
			cases[i][1] ? 0 : -1);
		if (cases[i][1])
			assert_string_equal(moment.text, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(moments_become_utc) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
