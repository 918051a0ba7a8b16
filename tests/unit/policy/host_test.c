#include <arpa/inet.h>

#include "policy/address.h"
#include "policy/address_plan.h"
#include "tests/unit/policy/support.h"

static struct host host_of(const char *text)
{
	struct host host = { 0 };
	struct error err;

	assert_done(host_parse_pattern(slice_of(text), &host, &err), &err);
	return host;
}

static void a_host_has_one_spelling(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "API.Example.Test.", "api.example.test" },
		{ "a_b.test.:8443", "a_b.test:8443" },
		{ "xn--bcher-kva.test", "xn--bcher-kva.test" },
		{ "1password.test", "1password.test" },
		{ "192.0.2.1:65535", "192.0.2.1:65535" },
		{ "[2001:DB8:0::1]:80", "[2001:db8::1]:80" },
	};

	for_each_case (c, cases) {
		struct host host = host_of((*c)[0]);
		struct host_text text = host_format(&host);

		assert_string_equal(text.text, (*c)[1]);
	}
}

static void an_odd_host_is_refused(UNUSED void **state)
{
	const struct slice cases[] = {
		SLICE(""),
		SLICE("."),
		SLICE("a..test"),
		SLICE("a.test.."),
		SLICE("evil.test\0.a.test"),
		SLICE("a.test\r\n"),
		SLICE("u@a.test"),
		SLICE("a.test/x"),
		SLICE("a%2etest"),
		SLICE("*.a.test"),
		SLICE("b\xc3\xbc.test"),
		SLICE("-a.test"),
		SLICE("a.test:"),
		SLICE("a.test:0"),
		SLICE("a.test:080"),
		SLICE("a.test:65536"),
		SLICE("a.test:+1"),
		SLICE("a:1:2"),
		SLICE("2130706433"),
		SLICE("0x7f.1"),
		SLICE("0X7F000001"),
		SLICE("127.1"),
		SLICE("010.0.0.1"),
		SLICE("::1"),
		SLICE("[::1"),
		SLICE("[::1]x"),
		SLICE("[::1\0]"),
		SLICE("[fe80::1%lo]"),
		SLICE("[::ffff:127.0.0.1]"),
		SLICE("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.test"),
	};

	for_each_case (c, cases) {
		struct host host;
		struct error err;

		if (host_parse(*c, &host, &err) == 0)
			fail_msg("accepted %s", c->ptr);
	}
}

static void a_pattern_matches_on_label_boundaries(UNUSED void **state)
{
	static const struct {
		const char *pattern, *host;
		bool matches;
	} cases[] = {
		{ "a.test", "a.test:443", true },       { "a.test", "a.test:80", true },
		{ "a.test", "a.test:8443", false },     { "a.test:8443", "a.test", false },
		{ "a.test:8443", "a.test:8443", true }, { "a.test", "b.a.test", false },
		{ "*.a.test", "b.a.test", true },       { "*.a.test", "c.b.a.test", true },
		{ "*.a.test", "a.test", false },        { "*.a.test", "evila.test", false },
		{ "*.a.test", "b.a.test.evil", false }, { "*.a.test", "*.b.a.test", true },
		{ "*.b.a.test", "*.a.test", false },    { "b.a.test", "*.a.test", false },
	};

	for_each_case (c, cases) {
		struct host pattern = host_of(c->pattern);
		struct host host = host_of(c->host);

		if (host_matches(&pattern, &host) != c->matches)
			fail_msg("%s against %s", c->host, c->pattern);
	}
}

static struct sockaddr *address_of(struct arena *arena, const char *text)
{
	struct sockaddr_in6 *six = arena_alloc(arena, sizeof(*six));
	struct sockaddr_in *four = arena_alloc(arena, sizeof(*four));

	six->sin6_family = AF_INET6;
	four->sin_family = AF_INET;
	if (inet_pton(AF_INET, text, &four->sin_addr) == 1)
		return (struct sockaddr *)four;
	assert_int_equal(inet_pton(AF_INET6, text, &six->sin6_addr), 1);
	return (struct sockaddr *)six;
}

static void each_special_range_is_known_to_its_edges(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "0.0.0.0", "unspecified" },
		{ "127.255.0.1", "loopback" },
		{ "10.0.0.1", "private" },
		{ "172.15.255.255", "public" },
		{ "172.16.0.0", "private" },
		{ "172.31.255.255", "private" },
		{ "172.32.0.0", "public" },
		{ "192.168.9.9", "private" },
		{ "169.254.169.254", "link-local" },
		{ "100.63.255.255", "public" },
		{ "100.127.255.255", "shared (carrier-grade NAT)" },
		{ "100.128.0.0", "public" },
		{ "198.19.255.255", "reserved" },
		{ "224.0.0.1", "multicast" },
		{ "255.255.255.255", "reserved" },
		{ "::", "unspecified" },
		{ "::1", "loopback" },
		{ "fd00::254", "private" },
		{ "fe80::1", "link-local" },
		{ "ff02::1", "multicast" },
		{ "::ffff:127.0.0.1", "IPv4-mapped" },
		{ "::127.0.0.1", "reserved" },
		{ "64:ff9b::10.0.0.1", "private" },
		{ "64:ff9b::172.32.0.0", "public" },
		{ "2002:7f00:1::", "reserved" },
		{ "2001::1", "reserved" },
		{ "2001:200::1", "public" },
	};
	auto_arena struct arena arena = { 0 };

	for_each_case (c, cases) {
		const char *range = address_special_range(address_of(&arena, (*c)[0]));

		if (strcmp(range ? range : "public", (*c)[1]) != 0)
			fail_msg("%s is not %s", (*c)[0], (*c)[1]);
	}
}

static void only_the_policy_opens_a_special_address(UNUSED void **state)
{
	static const struct {
		const char *keys, *address;
		int result;
	} cases[] = {
		{ "host: a.test", "172.32.0.1", 0 },
		{ "host: a.test", "10.1.2.3", -1 },
		{ "host: a.test, address: 127.0.0.1:1", "127.0.0.1", 0 },
		{ "host: 10.1.2.3", "10.1.2.3", 0 },
		{ "host: 10.1.2.3", "10.1.2.4", -1 },
		{ "host: a.test, networks: [10.0.0.0/15]", "10.1.2.3", 0 },
		{ "host: a.test, networks: [10.0.0.0/15]", "10.2.0.0", -1 },
		{ "host: a.test, networks: [0.0.0.0/0]", "::1", -1 },
		{ "host: a.test, networks: ['fd00::/8', '::1']", "::1", 0 },
	};
	auto_arena struct arena arena = { 0 };

	for_each_case (c, cases) {
		const struct policy *policy =
			policy_of(&arena, arena_printf(&arena, "services: {a: {%s}}", c->keys));
		struct error err;

		if (address_check(&policy->services.items[0].endpoint,
				  address_of(&arena, c->address), &err) != c->result)
			fail_msg("%s with %s", c->address, c->keys);
	}
}

static void the_policy_says_which_port_is_dialled(UNUSED void **state)
{
	static const char *const cases[][3] = {
		{ "host: '*.a.test'", "b.a.test:443", "b.a.test" },
		{ "host: b.a.test, scheme: http", "b.a.test:80", "b.a.test" },
		{ "host: b.a.test:8443, address: 10.0.0.1", "10.0.0.1:8443", "b.a.test:8443" },
		{ "host: b.a.test:443, address: '[::1]:9'", "[::1]:9", "b.a.test" },
	};
	auto_arena struct arena arena = { 0 };
	struct host requested = host_of("b.a.test:80");

	for_each_case (c, cases) {
		const struct policy *policy =
			policy_of(&arena, arena_printf(&arena, "services: {a: {%s}}", (*c)[0]));
		struct host dial = endpoint_dial(&policy->services.items[0].endpoint, &requested);
		struct host name =
			endpoint_authority(&policy->services.items[0].endpoint, &requested);
		struct host_text texts[] = { host_format(&dial), host_format(&name) };

		assert_string_equal(texts[0].text, (*c)[1]);
		assert_string_equal(texts[1].text, (*c)[2]);
	}
}

static void each_tcp_name_has_an_address_of_its_own(UNUSED void **state)
{
	auto_arena struct arena arena = { 0 };
	const struct policy *policy =
		policy_of(&arena, "services:\n"
				  "  web: {host: '*.a.test'}\n"
				  "  ssh: {host: git.a.test:22, scheme: tcp}\n"
				  "  daemon: {host: git.a.test:9418, scheme: tcp}\n"
				  "  db: {host: db.test:5432, scheme: tcp}\n"
				  "  api: {host: api.test:8443}\n");
	const struct plan_socket expected[] = {
		{ PLAN_WEB, 80 },
		{ PLAN_WEB, 443 },
		{ PLAN_FIRST_TCP, 22 },
		{ PLAN_FIRST_TCP, 80 },
		{ PLAN_FIRST_TCP, 443 },
		{ PLAN_FIRST_TCP, 9418 },
		{ PLAN_FIRST_TCP + 2, 5432 },
		{ PLAN_WEB, 8443 },
	};
	struct plan_sockets sockets = plan_list_sockets(&arena, policy);
	struct host host = host_of("unknown.test");

	assert_int_equal(sockets.count, COUNT_OF(expected));
	for (size_t i = 0; i < COUNT_OF(expected); i++) {
		assert_int_equal(sockets.items[i].address, expected[i].address);
		assert_int_equal(sockets.items[i].port, expected[i].port);
	}
	assert_int_equal(plan_address_of(policy, &host), PLAN_WEB);
	assert_false(plan_host_at(policy, expected[0], &host));
	assert_false(plan_host_at(policy, (struct plan_socket){ PLAN_FIRST_TCP + 1, 9418 }, &host));
	assert_true(plan_host_at(policy, expected[6], &host));
	assert_string_equal(host.name, "db.test");
	assert_int_equal(host.port, 5432);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_host_has_one_spelling),
		cmocka_unit_test(an_odd_host_is_refused),
		cmocka_unit_test(a_pattern_matches_on_label_boundaries),
		cmocka_unit_test(each_special_range_is_known_to_its_edges),
		cmocka_unit_test(only_the_policy_opens_a_special_address),
		cmocka_unit_test(the_policy_says_which_port_is_dialled),
		cmocka_unit_test(each_tcp_name_has_an_address_of_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
