/* env.c: an environment with no credential in it, that says where the broker is. */
#include <ctype.h>

#include "spec/harden/steps.h"
#include "spec/process.h"

#define PLACEHOLDER "fortrun-placeholder"

#define LIST_OF(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char *const proxy_variables[] = {
	"http_proxy", "https_proxy", "ftp_proxy",        "all_proxy",
	"no_proxy",   "grpc_proxy",  "npm_config_proxy", "npm_config_https_proxy",
	NULL,
};

/* For clients that bring their own list of authorities. */
static const struct pair trust_variables[] = {
	{ "SSL_CERT_FILE", TASK_FORT_DIR "/ca-bundle.pem" },
	{ "AWS_CA_BUNDLE", TASK_FORT_DIR "/ca-bundle.pem" },
	{ "CARGO_HTTP_CAINFO", TASK_FORT_DIR "/ca-bundle.pem" },
	{ "CURL_CA_BUNDLE", TASK_FORT_DIR "/ca-bundle.pem" },
	{ "GIT_SSL_CAINFO", TASK_FORT_DIR "/ca-bundle.pem" },
	{ "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", TASK_FORT_DIR "/ca-bundle.pem" },
	{ "PIP_CERT", TASK_FORT_DIR "/ca-bundle.pem" },
	{ "REQUESTS_CA_BUNDLE", TASK_FORT_DIR "/ca-bundle.pem" },
	{ "DENO_CERT", TASK_FORT_DIR "/ca.pem" },
	{ "NODE_EXTRA_CA_CERTS", TASK_FORT_DIR "/ca.pem" },
};

static const char *const secret_words[] = {
	"AUTH", "AUTHORIZATION", "BEARER", "COOKIE", "CREDENTIAL", "CREDENTIALS", "CREDS", "DSN",
	"KEY",  "PASS",          "PAT",    "PWD",    "SECRETS",    "WEBHOOK",     NULL,
};
/* These count at the end of a longer word too: PGPASSWORD, _authToken. */
static const char *const secret_endings[] = {
	"APIKEY", "PASSPHRASE", "PASSWD", "PASSWORD", "SECRET", "TOKEN", NULL,
};
/* A name that ends so says something about a credential, and is not one. */
static const char *const describing_words[] = {
	"DIR",    "ENABLED", "ENDPOINT", "FILE", "HEADER", "HELPER",   "HOST",
	"LENGTH", "LIMIT",   "METHOD",   "MODE", "NAME",   "PATH",     "PROVIDER",
	"SIZE",   "SOCK",    "TTL",      "TYPE", "USER",   "USERNAME", NULL,
};
/* What a well-known token starts with; at least 16 more characters follow. */
static const char *const token_prefixes[] = {
	"AIza",     "AKIA", "ASIA",        "dckr_pat_", "eyJ",   "gho_",  "ghp_",  "ghr_",
	"ghs_",     "ghu_", "github_pat_", "glpat-",    "hf_",   "hvs.",  "npm_",  "pypi-",
	"rk_live_", "sk-",  "sk_live_",    "xapp-",     "xoxb-", "xoxp-", "ya29.", NULL,
};

static bool is_one_of(struct slice word, const char *const *words)
{
	for (; *words; words++)
		if (slice_is_nocase(word, *words))
			return true;
	return false;
}

static bool is_secret_word(struct slice word)
{
	for (const char *const *ending = secret_endings; *ending; ending++)
		if (word.len >= strlen(*ending) &&
		    slice_is_nocase(slice_from(word, word.len - strlen(*ending)), *ending))
			return true;
	return is_one_of(word, secret_words);
}

static bool name_suggests_secret(struct slice name)
{
	struct slice word = { 0 };
	bool suggests = false;

	if (is_one_of(name, LIST_OF("PWD", "GPG_KEY")))
		return false;
	while (slice_next(&name, '_', &word)) {
		if (slice_is_nocase(word, "PUBLIC"))
			return false;
		suggests |= is_secret_word(word);
	}
	return suggests && !is_one_of(word, describing_words);
}

static bool is_token_char(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '-';
}

static bool holds_known_token(const char *value)
{
	for (const char *word = value; *word; word++) {
		if (word > value && is_token_char(word[-1]))
			continue;
		for (const char *const *prefix = token_prefixes; *prefix; prefix++) {
			if ((*prefix)[0] != word[0])
				continue;

			size_t start = strlen(*prefix);
			size_t end = start;
			bool has_digit_or_capital = false;

			if (strncmp(word, *prefix, start) != 0)
				continue;
			for (; is_token_char(word[end]); end++)
				has_digit_or_capital |= isdigit((unsigned char)word[end]) ||
							isupper((unsigned char)word[end]);
			if (end - start >= 16 && has_digit_or_capital)
				return true;
		}
	}
	return false;
}

static bool holds_url_password(const char *value)
{
	while ((value = strstr(value, "://"))) {
		value += strlen("://");

		struct slice authority = { value, strcspn(value, "/ ") };
		struct slice user;

		if (slice_cut(&authority, '@', &user) && slice_has(user, ':'))
			return true;
	}
	return false;
}

static bool carries_credential(struct slice name, const char *value)
{
	if (is_one_of(slice_of(value),
		      LIST_OF("", "0", "1", "true", "false", "yes", "no", PLACEHOLDER)))
		return false;
	return name_suggests_secret(name) || holds_known_token(value) ||
	       holds_url_password(value) || strstr(value, "PRIVATE KEY-----");
}

static struct strings without_credentials(const struct hardening *job, const struct strings *env)
{
	struct strings clean = { 0 };

	list_for_each (entry, env) {
		const char *name = arena_strndup(job->arena, *entry, strcspn(*entry, "="));
		const char *value = *entry + strlen(name) + 1;
		bool kept = strings_contain(&job->sandbox->keep, name);

		if (!kept && is_one_of(slice_of(name), proxy_variables)) {
			harden_note(job, "credentials", "the broker is the only proxy",
				    "left out the variable %s", name);
		} else if (!kept && carries_credential(slice_of(name), value)) {
			strings_add(job->arena, &clean,
				    arena_printf(job->arena, "%s=" PLACEHOLDER, name));
			harden_note(job, "credentials", "it looks like a credential",
				    "a placeholder in the variable %s", name);
		} else {
			strings_add(job->arena, &clean, *entry);
		}
	}
	return clean;
}

static void provide(const struct hardening *job, struct strings *env, const char *name,
		    const char *value)
{
	if (!strings_contain(&job->sandbox->keep, name) || !spec_env_get(env, name))
		spec_env_set(job->arena, env, name, value);
}

void harden_env(const struct hardening *job, struct strings *env)
{
	const struct process_services services = job->plan->services;

	*env = without_credentials(job, env);
	if (!services.broker)
		return;
	provide(job, env, "HOME", TASK_HOME);
	/* git's last resort for an author's address; without one it refuses to commit. */
	if (!spec_env_get(env, "EMAIL"))
		spec_env_set(job->arena, env, "EMAIL", "task@fortrun.invalid");
	spec_env_set(job->arena, env, "FORT_BROKER", TASK_BROKER_SOCKET);
	list_for_each (placeholder, &job->policy->placeholders)
		provide(job, env, placeholder->key, placeholder->value);
	for (size_t i = 0; services.trust && i < COUNT_OF(trust_variables); i++)
		provide(job, env, trust_variables[i].key, trust_variables[i].value);
}
