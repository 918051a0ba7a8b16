#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "broker/credential/credential.h"

static void credentials_leave_the_query_and_nothing_else_does(void **state)
{
	static const struct credential own = { .kind = CREDENTIAL_QUERY, .field = "appid" };
	static const struct credential google = { .field = "X-Goog-Api-Key" };
	static const struct {
		const struct credential *credential;
		const char *target, *left;
	} cases[] = {
		{ &own, "/a?x=1&&key=2&page_token=3&", "/a?x=1&&key=2&page_token=3&" },
		{ &own, "/a?appid=1&x=appid&APP%49D=2&appid[]=3&+appid", "/a?x=appid" },
		{ &own, "/a?access_token=1", "/a" },
		{ &own, "/a?x=1;api-key=2&y=3", "/a?y=3" },
		{ &own, "/a?X-Amz-Credential=1&X-Amz-Signature=2&acl", "/a?acl" },
		{ NULL, "/a?X-Amz-Signature=2&private_token=3", "/a?X-Amz-Signature=2" },
		{ &google, "/a?key=1&q=2", "/a?q=2" },
	};
	auto_arena struct arena arena = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct http_head head = { .target = cases[i].target };

		credential_strip(&arena, cases[i].credential, &head);
		assert_string_equal(head.target, cases[i].left);
	}
}

static void credentials_leave_the_headers_and_nothing_else_does(void **state)
{
	static const struct credential own = { .kind = CREDENTIAL_HEADER, .field = "X-Desk-Pass" };
	static const char *const names[] = {
		"authorization", "Proxy-Authorization", "Cookie",       "X-Api-Key",
		"x_api_key",     "PRIVATE-TOKEN",       "x_desk_pass",  "X-Amz-Security-Token",
		"Accept",        "Idempotency-Key",     "X-CSRF-Token",
	};
	auto_arena struct arena arena = { 0 };
	struct http_head head = { .target = "/" };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		http_fields_add(&arena, &head.fields, names[i], "v");
	credential_strip(&arena, &own, &head);
	assert_int_equal(head.fields.count, 3);
	assert_string_equal(head.fields.items[0].name, "Accept");
}

static void requests_that_mint_tokens_are_told_from_others(void **state)
{
	static const struct credential credential = {
		.kind = CREDENTIAL_OAUTH2,
		.issuer = { .endpoint.host.name = "id.example.test", .path = "/issue?tenant=1" },
	};
	static const struct {
		const char *method, *host, *path;
		bool mints;
	} cases[] = {
		{ "GET", "id.example.test", "/issue", true },
		{ "POST", "id.example.test", "/Issue/", true },
		{ "POST", "id.example.test", "/repo/issue", false },
		{ "POST", "api.example.test", "/issue", false },
		{ "POST", "api.example.test", "/v1/OAuth2/Token/", true },
		{ "POST", "api.example.test", "/app/installations/1/access_tokens", true },
		{ "POST", "api.example.test", "/projects/1/access_tokens.json", true },
		{ "POST", "api.example.test", "/oauth%2Ftoken%2F/", true },
		{ "POST", "api.example.test", "/v1/a@b.test%3AgenerateAccessToken", true },
		{ "POST", "api.example.test", "/projects/1/issues.json", false },
		{ "GET", "api.example.test", "/projects/1/access_tokens", false },
		{ "POST", "api.example.test", "/v1/messages/count_tokens", false },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct host host = { 0 };

		slice_copy(slice_of(cases[i].host), host.name, sizeof(host.name));
		assert_int_equal(credential_would_mint(&credential, &host, cases[i].method,
						       &(struct target){ cases[i].path }),
				 cases[i].mints);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(credentials_leave_the_query_and_nothing_else_does),
		cmocka_unit_test(credentials_leave_the_headers_and_nothing_else_does),
		cmocka_unit_test(requests_that_mint_tokens_are_told_from_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
