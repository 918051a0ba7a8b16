/* github_app.c: act as a GitHub App's installation. The app's key signs a JWT, which buys a token
 * that lasts an hour. */
#include <sys/param.h>
#include <time.h>

#include "broker/credential/jwt.h"
#include "broker/credential/kind.h"
#include "broker/credential/token.h"
#include "lib/json_writer.h"

enum {
	/* GitHub refuses a JWT from its future, or one that expires over ten minutes from now. */
	CLOCK_SKEW_S = 60,
	JWT_LIFETIME_S = 9 * 60,
	TOKEN_LIFETIME_S = 60 * 60,
	MAX_JSON_BYTES = 1024 * 1024,
};

static void write_claims(struct buffer *out, const char *app_id, time_t now)
{
	uint64_t number;

	json_open_map(out, NULL);
	json_put_i64(out, "iat", now - CLOCK_SKEW_S);
	json_put_i64(out, "exp", now + JWT_LIFETIME_S);
	/* An app's id is a number, and its client id is text. */
	if (slice_to_u64(slice_of(app_id), &number))
		json_put_u64(out, "iss", number);
	else
		json_put_text(out, "iss", app_id);
	json_close_map(out);
}

static void write_narrowing(struct buffer *out, const struct credential *credential)
{
	json_open_map(out, NULL);
	if (credential->github_app.repositories.count)
		json_put_strings(out, "repositories", &credential->github_app.repositories);
	if (credential->github_app.permissions.count) {
		json_open_map(out, "permissions");
		list_for_each (permission, &credential->github_app.permissions)
			json_put_text(out, permission->key, permission->value);
		json_close_map(out);
	}
	json_close_map(out);
}

static int send_request(struct issuance *issuance, struct error *err)
{
	const struct credential *credential = issuance->credential;
	struct arena *arena = &issuance->arena;
	auto_buffer struct buffer claims = BUFFER_MAX(MAX_JSON_BYTES);
	auto_buffer struct buffer body = BUFFER_MAX(MAX_JSON_BYTES);
	struct http_fields fields = { 0 };
	const char *jwt;
	int step = secret_read(&issuance->secret, credential->secret.index, issuance->job, err);

	if (step != STEP_DONE)
		return step;
	write_claims(&claims, credential->github_app.app_id, time(NULL));
	write_narrowing(&body, credential);
	if (buffer_check(&body, "its list of repositories", err) < 0 ||
	    jwt_sign(arena, issuance->secret.value, buffer_slice(&claims), &jwt, err) < 0)
		return -1;
	http_fields_add(arena, &fields, "Authorization", arena_printf(arena, "Bearer %s", jwt));
	http_fields_add(arena, &fields, "Accept", "application/vnd.github+json");
	http_fields_add(arena, &fields, "Content-Type", "application/json");
	issuance_send(issuance,
		      arena_printf(arena, "%s/app/installations/%s/access_tokens",
				   credential->issuer.path, credential->github_app.installation_id),
		      fields, buffer_slice(&body));
	return STEP_DONE;
}

static uint64_t seconds_until(const char *expires_at)
{
	struct tm parts = { 0 };

	if (!expires_at || !strptime(expires_at, "%Y-%m-%dT%H:%M:%SZ", &parts))
		return TOKEN_LIFETIME_S;

	time_t left = timegm(&parts) - time(NULL);

	return (uint64_t)MIN(MAX(left, 0), TOKEN_LIFETIME_S);
}

static const char *hint_for(unsigned status)
{
	switch (status) {
	case 401:
		return ": check app-id, private-key and this host's clock";
	case 404:
		return ": check installation-id and api-url";
	case 422:
		return ": the installation lacks one of the repositories or permissions";
	default:
		return "";
	}
}

static int issue(struct issuance *issuance, struct issuer_memory *memory, struct error *err)
{
	int step = issuance->fetch ? STEP_DONE : send_request(issuance, err);

	(void)memory;
	if (step == STEP_DONE)
		step = issuance_receive(issuance, err);
	if (step != STEP_DONE)
		return step;
	issuance->token = node_get_text(issuance->answer, "token");
	if (issuance->status / 100 != 2 || !issuance->token)
		return error_set(err, EIO, "GitHub answered %u, without a token%s",
				 issuance->status, hint_for(issuance->status));
	issuance->lifetime_ms = seconds_until(node_get_text(issuance->answer, "expires_at")) * 1000;
	return STEP_DONE;
}

static bool is_git(const char *path)
{
	struct slice rest = slice_of(path);

	return slice_strip_suffix(&rest, "/info/refs") ||
	       slice_strip_suffix(&rest, "/git-upload-pack") ||
	       slice_strip_suffix(&rest, "/git-receive-pack") || strstr(path, ".git/info/lfs/");
}

int github_app_add(struct credential_use *use, struct error *err)
{
	struct slice token;
	int step = token_get(use, issue, &token, err);

	if (step != STEP_DONE)
		return step;
	/* GitHub's git servers take the token only as a password. */
	if (is_git(use->target->path))
		credential_set_basic(use, "x-access-token", token);
	else
		credential_set_bearer(use, token);
	return STEP_DONE;
}
