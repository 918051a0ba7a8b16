#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/cgroup/names.h"

struct example {
	const char *given;
	const char *expected; /* the path, or "!" and a part of the error */
};

static void check(const struct example *example, int result, const char *path,
		  const struct error *err)
{
	if (*example->expected != '!')
		assert_string_equal(result < 0 ? err->text : path, example->expected);
	else if (result == 0 || !strstr(err->text, example->expected + 1))
		fail_msg("%s: got %s", example->given, result < 0 ? err->text : path);
}

static void a_path_stays_below_the_root(void **state)
{
	static const struct example examples[] = {
		{ NULL, "/anchor/fortrun-web" },
		{ "", "/anchor/fortrun-web" },
		{ "/a//b/./c/", "/a/b/c" },
		{ "a/b", "/anchor/a/b" },
		{ "/a/..b", "/a/..b" },
		{ "/a/../../b", "!must not contain \"..\"" },
		{ "..", "!must not contain \"..\"" },
		{ "/", "!below the root" },
		{ "./", "!below the root" },
		{ "/a\nb", "!line end" },
	};
	auto_arena struct arena arena = { 0 };
	const char *path = NULL;
	struct error err;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		struct cgroup_request request = { .path = examples[i].given, .id = "web" };
		int result = names_for_cgroupfs(&arena, &request, "/anchor", &path, &err);

		check(&examples[i], result, path, &err);
	}

	struct cgroup_request request = { .path = arena_printf(&arena, "/%01023d", 0) };

	assert_int_equal(names_for_cgroupfs(&arena, &request, "", &path, &err), 0);
	request.path = arena_printf(&arena, "/%01024d", 0);
	assert_int_equal(names_for_cgroupfs(&arena, &request, "", &path, &err), -1);
}

static void a_scope_lies_where_systemd_puts_it(void **state)
{
	static const struct example examples[] = {
		{ NULL, "/system.slice/fortrun-web:1.scope" },
		{ "machine.slice:libpod:abc", "/machine.slice/libpod-abc.scope" },
		{ ":docker:abc", "/system.slice/docker-abc.scope" },
		{ "-.slice::abc", "/abc.scope" },
		{ "a-b-c.slice:p:n", "/a.slice/a-b.slice/a-b-c.slice/p-n.scope" },
		{ "cpu-x.slice::_n", "/_cpu.slice/cpu-x.slice/__n.scope" },
		{ "/a/b", "!SLICE:PREFIX:NAME" },
		{ "a.slice:p:", "!SLICE:PREFIX:NAME" },
		{ "a:p:n", "!name of a slice" },
		{ ".slice:p:n", "!name of a slice" },
		{ "a--b.slice:p:n", "!name of a slice" },
		{ "a-.slice:p:n", "!name of a slice" },
		{ "../a.slice:p:n", "!name of a slice" },
		{ "a.slice:p:../n", "!name of a scope" },
	};
	auto_arena struct arena arena = { 0 };
	struct scope_names names = { 0 };
	struct error err;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		struct cgroup_request request = { .path = examples[i].given, .id = "web+1" };
		int result = names_for_systemd(&arena, &request, &names, &err);

		check(&examples[i], result, names.path, &err);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_path_stays_below_the_root),
		cmocka_unit_test(a_scope_lies_where_systemd_puts_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
