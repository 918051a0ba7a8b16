#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "shim/api/options.pb-c.h"
#include "shim/options.h"
#include "shim/ttrpc.h"

static void a_frame_is_taken_only_once_it_is_whole(__attribute__((unused)) void **state)
{
	const struct slice bytes = SLICE("\0\0\0\3\0\0\1\1\1\0abcNEXT");
	struct ttrpc_frame frame;
	struct error err;

	for (size_t len = 0; len <= bytes.len; len++) {
		struct slice rest = slice_head(bytes, len);
		int whole = len >= TTRPC_HEADER_BYTES + 3;

		assert_int_equal(ttrpc_take_frame(&rest, TTRPC_REQUEST, &frame, &err), whole);
		assert_int_equal(rest.len, whole ? len - TTRPC_HEADER_BYTES - 3 : len);
	}
	assert_int_equal(frame.stream, 257);
	assert_true(slice_is(frame.message, "abc"));
}

static void the_limit_is_judged_from_the_header_alone(__attribute__((unused)) void **state)
{
	struct slice largest = SLICE("\0\x40\0\0\0\0\0\1\1\0");
	struct slice larger = SLICE("\0\x40\0\1\0\0\0\1\1\0");
	struct ttrpc_frame frame;
	struct error err;

	assert_int_equal(ttrpc_take_frame(&largest, TTRPC_REQUEST, &frame, &err), 0);
	assert_int_equal(ttrpc_take_frame(&larger, TTRPC_REQUEST, &frame, &err), -1);
}

/* As containerd 1.7 and later send a handler's table. Gives "POLICY ROOT", or the error. */
static const char *read_body(struct arena *arena, const char *body)
{
	GenericOptions given = GENERIC_OPTIONS__INIT;
	struct options options;
	struct error err;

	given.config_body = (ProtobufCBinaryData){ strlen(body), (uint8_t *)body };
	if (options_read(arena, message_wrap(arena, "runtimeoptions.v1.Options", &given.base), "ns",
			 &options, &err) < 0)
		return arena_strdup(arena, err.text);
	return arena_printf(arena, "%s %s", options.runtime.pinned_policy ?: "-",
			    options.runtime.root);
}

static void options_come_from_a_handlers_table(__attribute__((unused)) void **state)
{
	static const char *const cases[][2] = {
		{ "", "- /run/containerd/fortrun/ns" },
		{ "policy = 'ci'\nSystemdCgroup = true\nroot = '/r'", "ci /r/ns" },
		{ "\xef\xbb\xbfpolicy = \"ci\" # ours\r\n", "ci /run/containerd/fortrun/ns" },
		{ "policy = ['ci']", "policy cannot be a list" },
		{ "[options]\npolicy = 'ci'", "options.policy is not known" },
		{ "config-dir = 'etc'", "config-dir must be an absolute path" },
		{ "policy = ", "not valid TOML" },
	};
	auto_arena struct arena arena = { 0 };

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (!strstr(read_body(&arena, cases[i][0]), cases[i][1]))
			fail_msg("%s: %s", cases[i][0], read_body(&arena, cases[i][0]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_frame_is_taken_only_once_it_is_whole),
		cmocka_unit_test(the_limit_is_judged_from_the_header_alone),
		cmocka_unit_test(options_come_from_a_handlers_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
