/* The examples that AWS, RFC 6749 and RFC 7515 publish. Their keys open nothing. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <sodium/utils.h>

#include "broker/credential/jwt.h"
#include "broker/credential/oauth2.h"
#include "broker/credential/sigv4.h"
#include "lib/json.h"

struct aws_case {
	const char *method, *target, *body;
	struct http_field fields[3];
	const char *signature;
};

static struct sigv4_result sign(struct arena *arena, const struct sigv4_key *key, const char *host,
				const char *time, const struct aws_case *example)
{
	struct sigv4_request request = { example->method, example->target };

	request.payload_hash = sigv4_hash(arena, slice_of(example->body));
	http_fields_add(arena, &request.fields, "X-Amz-Date", time);
	http_fields_add(arena, &request.fields, "Host", host);
	if (sigv4_is_s3(key->service))
		http_fields_add(arena, &request.fields, "x-amz-content-sha256",
				request.payload_hash);
	for (size_t i = 0; i < COUNT_OF(example->fields) && example->fields[i].name; i++)
		*list_push(arena, &request.fields) = example->fields[i];
	return sigv4_sign(arena, key, &request);
}

static void s3_requests_are_signed_as_its_reference_shows(void **state)
{
	static const struct aws_case cases[] = {
		{ "GET",
		  "/test.txt",
		  "",
		  { { "Range", "bytes=0-9" } },
		  "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41" },
		{ "PUT",
		  "/test$file.text",
		  "Welcome to Amazon S3.",
		  { { "Date", "Fri, 24 May 2013 00:00:00 GMT" },
		    { "x-amz-storage-class", "REDUCED_REDUNDANCY" } },
		  "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd" },
		{ "GET",
		  "/?lifecycle",
		  "",
		  { { NULL } },
		  "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543" },
		{ "GET",
		  "/?prefix=J&max-keys=2",
		  "",
		  { { NULL } },
		  "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7" },
	};
	const struct sigv4_key key = { SLICE("AKIAIOSFODNN7EXAMPLE"),
				       SLICE("wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"),
				       "us-east-1", "s3" };
	auto_arena struct arena arena = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(sign(&arena, &key, "examplebucket.s3.amazonaws.com",
					 "20130524T000000Z", &cases[i])
					    .signature,
				    cases[i].signature);
}

static void other_aws_requests_are_signed_as_its_manual_and_suite_show(void **state)
{
	static const struct aws_case cases[] = {
		{ "GET",
		  "/",
		  "",
		  { { NULL } },
		  "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31" },
		{ "GET",
		  "/?Param2=value2&Param1=value1",
		  "",
		  { { NULL } },
		  "b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500" },
		{ "GET",
		  "/",
		  "",
		  { { "My-Header1", "value2" },
		    { "My-Header1", "value2" },
		    { "My-Header1", "value1" } },
		  "c9d5ea9f3f72853aea855b47ea873832890dbdd183b4468f858259531a5138ea" },
		{ "GET",
		  "/",
		  "",
		  { { "My-Header1", " value1" }, { "My-Header2", " \"a   b   c\"" } },
		  "acc3ed3afb60bb290fc8d2dd0098b9911fcaa05412b367055dee359757a9c736" },
		{ "POST",
		  "/",
		  "Param1=value1",
		  { { "Content-Type", "application/x-www-form-urlencoded" } },
		  "ff11897932ad3f4e8b18135d722051e5ac45fc38421b1da7b9d196a0fe09473a" },
	};
	static const struct aws_case list_users = {
		"GET",
		"/?Action=ListUsers&Version=2010-05-08",
		"",
		{ { "Content-Type", "application/x-www-form-urlencoded; charset=utf-8" } }
	};
	struct sigv4_key key = { SLICE("AKIDEXAMPLE"),
				 SLICE("wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"), "us-east-1",
				 "service" };
	auto_arena struct arena arena = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(
			sign(&arena, &key, "example.amazonaws.com", "20150830T123600Z", &cases[i])
				.signature,
			cases[i].signature);
	key.service = "iam";
	assert_string_equal(
		sign(&arena, &key, "iam.amazonaws.com", "20150830T123600Z", &list_users)
			.authorization,
		"AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/iam/aws4_request, "
		"SignedHeaders=content-type;host;x-amz-date, "
		"Signature=5d672d79c15b13162d9279b0855cfba6789a8edb4c82c400e06b5924a6f2b5d7");
}

/* Sections 4.4.2, 6 and 2.3.1, and appendix B. */
static void token_requests_are_those_of_rfc_6749(void **state)
{
	struct credential client = { .oauth2.client_id = "s6BhdRkqt3" };
	struct slice refresh_token = SLICE("tGzv3JOkF0XG5Qx2TlKWIA");
	auto_arena struct arena arena = { 0 };
	struct oauth2_request request =
		oauth2_make_request(&arena, &client, SLICE("gX1fBat3bV"), SLICE(""));

	(void)state;
	assert_string_equal(http_fields_get(&request.fields, "Authorization"),
			    "Basic czZCaGRSa3F0MzpnWDFmQmF0M2JW");
	assert_string_equal(request.body, "grant_type=client_credentials");
	request = oauth2_make_request(&arena, &client, SLICE("gX1fBat3bV"), refresh_token);
	assert_string_equal(request.body,
			    "grant_type=refresh_token&refresh_token=tGzv3JOkF0XG5Qx2TlKWIA");

	client.oauth2.client_auth = OAUTH2_AUTH_BODY;
	request = oauth2_make_request(&arena, &client, SLICE("7Fjfp0ZBr1KtDRbnfVdmIw"),
				      refresh_token);
	assert_null(http_fields_get(&request.fields, "Authorization"));
	assert_string_equal(request.body,
			    "grant_type=refresh_token&refresh_token=tGzv3JOkF0XG5Qx2TlKWIA"
			    "&client_id=s6BhdRkqt3&client_secret=7Fjfp0ZBr1KtDRbnfVdmIw");
	request = oauth2_make_request(&arena, &client, SLICE(" %&+\u00a3\u20ac"), SLICE(""));
	assert_non_null(strstr(request.body, "client_secret=+%25%26%2B%C2%A3%E2%82%AC"));
}

static void token_answers_are_read_and_never_quoted(void **state)
{
	static const struct {
		unsigned status;
		const char *json;
		uint64_t lifetime_ms; /* 0 for a failure */
		const char *text;
	} cases[] = {
		{ 200,
		  "{\"access_token\":\"mF_9.B5f-4.1JqM\",\"token_type\":\"Bearer\",\"expires_in\":"
		  "3600}",
		  3600000, "mF_9.B5f-4.1JqM" },
		{ 200, "{\"access_token\":\"a\",\"expires_in\":\"59.5\"}", 59000, "a" },
		{ 200, "{\"access_token\":\"a\",\"token_type\":\"bearer\"}", 300000, "a" },
		{ 200, "{\"access_token\":\"a\",\"expires_in\":18446744073709551615}", 86400000,
		  "a" },
		{ 200, "{\"access_token\":\"a\",\"token_type\":\"example\"}", 0, "type Bearer" },
		{ 200, "{\"access_token\":null}", 0, "answered 200, without a token" },
		{ 400, "{\"error\":\"invalid_grant\"}", 0, "fortctl secret set" },
		{ 500, "{\"error\":\"s3cret\",\"access_token\":\"a\"}", 0,
		  "answered 500, without" },
	};
	auto_arena struct arena arena = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct node *answer = NULL;
		uint64_t lifetime_ms = 0;
		struct error err;
		const char *text = err.text;

		assert_int_equal(json_parse(&arena, "", slice_of(cases[i].json), &answer, &err), 0);
		assert_int_equal(
			oauth2_read_answer(cases[i].status, answer, &text, &lifetime_ms, &err),
			cases[i].lifetime_ms ? 0 : -1);
		assert_int_equal(lifetime_ms, cases[i].lifetime_ms);
		assert_non_null(strstr(text, cases[i].text));
	}
}

static BIGNUM *number_of(const char *base64url)
{
	unsigned char bytes[256];
	size_t len = 0;

	assert_int_equal(sodium_base642bin(bytes, sizeof(bytes), base64url, strlen(base64url), NULL,
					   &len, NULL, sodium_base64_VARIANT_URLSAFE_NO_PADDING),
			 0);
	return BN_bin2bn(bytes, (int)len, NULL);
}

/* The RFC gives its key as numbers. All of them follow from its two primes. */
static struct slice rfc_7515_key(struct arena *arena)
{
	static const char *const names[] = {
		OSSL_PKEY_PARAM_RSA_FACTOR1,   OSSL_PKEY_PARAM_RSA_FACTOR2,
		OSSL_PKEY_PARAM_RSA_E,         OSSL_PKEY_PARAM_RSA_N,
		OSSL_PKEY_PARAM_RSA_EXPONENT1, OSSL_PKEY_PARAM_RSA_EXPONENT2,
		OSSL_PKEY_PARAM_RSA_D,         OSSL_PKEY_PARAM_RSA_COEFFICIENT1,
	};
	BN_CTX *scratch = BN_CTX_new();
	BIGNUM *p =
		number_of("4BzEEOtIpmVdVEZNCqS7baC4crd0pqnRH_5IB3jw3bcxGn6QLvnEtfdUdiYrqBdss1l58B"
			  "Q3KhooKeQTa9AB0Hw_Py5PJdTJNPY8cQn7ouZ2KKDcmnPGBY5t7yLc1QlQ5xHdwW1VhvKn"
			  "-nXqhJTBgIPgtldC-KDV5z-y2XDwGUc");
	BIGNUM *q =
		number_of("uQPEfgmVtjL0Uyyx88GZFF1fOunH3-7cepKmtH4pxhtCoHqpWmT8YAmZxaewHgHAjLYsp1"
			  "ZSe7zFYHj7C6ul7TjeLQeZD_YwD66t62wDmpe_HlB-TnBA-njbglfIsRLtXlnDzQkv5dTl"
			  "tRJ11BKBBypeeF6689rjcJIDEz9RWdc");
	BIGNUM *e = number_of("AQAB");
	BIGNUM *n = BN_new();
	BIGNUM *totient = BN_new();
	BIGNUM *p_less = BN_dup(p);
	BIGNUM *q_less = BN_dup(q);

	BN_sub_word(p_less, 1);
	BN_sub_word(q_less, 1);
	BN_mul(n, p, q, scratch);
	BN_mul(totient, p_less, q_less, scratch);

	BIGNUM *numbers[] = {
		p,
		q,
		e,
		n,
		BN_mod_inverse(NULL, e, p_less, scratch),
		BN_mod_inverse(NULL, e, q_less, scratch),
		BN_mod_inverse(NULL, e, totient, scratch),
		BN_mod_inverse(NULL, q, p, scratch),
		totient,
		p_less,
		q_less,
	};
	OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
	EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
	BIO *pem = BIO_new(BIO_s_mem());
	char *text = arena_alloc(arena, 4096);
	EVP_PKEY *key = NULL;

	for (size_t i = 0; i < COUNT_OF(names); i++)
		OSSL_PARAM_BLD_push_BN(builder, names[i], numbers[i]);

	OSSL_PARAM *parameters = OSSL_PARAM_BLD_to_param(builder);

	EVP_PKEY_fromdata_init(context);
	assert_int_equal(EVP_PKEY_fromdata(context, &key, EVP_PKEY_KEYPAIR, parameters), 1);
	PEM_write_bio_PrivateKey_traditional(pem, key, NULL, NULL, 0, NULL, NULL);
	BIO_read(pem, text, 4095);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		BN_free(numbers[i]);
	BN_CTX_free(scratch);
	OSSL_PARAM_free(parameters);
	OSSL_PARAM_BLD_free(builder);
	EVP_PKEY_CTX_free(context);
	EVP_PKEY_free(key);
	BIO_free(pem);
	return slice_of(text);
}

/* Appendix A.2. */
static void a_jwt_is_that_of_rfc_7515(void **state)
{
	struct slice claims = SLICE("{\"iss\":\"joe\",\r\n \"exp\":1300819380,\r\n"
				    " \"http://example.com/is_root\":true}");
	auto_arena struct arena arena = { 0 };
	const char *token = NULL;
	struct error err;

	(void)state;
	assert_int_equal(jwt_sign(&arena, rfc_7515_key(&arena), claims, &token, &err), 0);
	assert_string_equal(
		token,
		"eyJhbGciOiJSUzI1NiJ9.eyJpc3MiOiJqb2UiLA0KICJleHAiOjEzMDA4MTkzODAsDQogImh0dHA6"
		"Ly9leGFtcGxlLmNvbS9pc19yb290Ijp0cnVlfQ.cC4hiUPoj9Eetdgtv3hF80EGrhuB__dzERat0X"
		"F9g2VtQgr9PJbu3XOiZj5RZmh7AAuHIm4Bh-0Qc_lF5YKt_O8W2Fp5jujGbds9uJdbF9CUAr7t1dn"
		"ZcAcQjbKBYNX4BAynRFdiuB--f_nZLgrnbyTyWzO75vRK5h6xBArLIARNPvkSjtQBMHlb1L07Qe7K"
		"0GarZRmB_eSN9383LcOLn6_dO--xi12jzDwusC-eOkHWEsqtFZESc6BfI7noOPqvhJ1phCnvWh6Ie"
		"YI2w9QOYEUipUTI8np6LbgGY9Fs98rqVt5AXLIhWkWywlVmtVrBp0igcN_IoypGlUPQGe77Rw");
	assert_int_equal(jwt_sign(&arena, SLICE("not a key"), claims, &token, &err), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(s3_requests_are_signed_as_its_reference_shows),
		cmocka_unit_test(other_aws_requests_are_signed_as_its_manual_and_suite_show),
		cmocka_unit_test(token_requests_are_those_of_rfc_6749),
		cmocka_unit_test(token_answers_are_read_and_never_quoted),
		cmocka_unit_test(a_jwt_is_that_of_rfc_7515),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
