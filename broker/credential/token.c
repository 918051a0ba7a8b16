#include "broker/credential/token.h"

#include <sys/param.h>

#include "broker/credential/kind.h"
#include "lib/clock.h"
#include "lib/json.h"

enum {
	ATTEMPT_SPACING_MS = 1000,
	MAX_EARLY_RENEWAL_MS = 60 * 1000,
};

struct token_wait {
	struct token_cache *cache;
	struct arena *arena;
	struct job *job;
	TAILQ_ENTRY(token_wait) waiting;
	bool is_waiting;
	const char *token;
	struct error failure;
};

struct token_cache {
	struct token_cache *next;
	const struct credential *credential;
	token_issuer *issue;
	struct job job;
	TAILQ_HEAD(, token_wait) waits;
	struct issuance *attempt; /* NULL between them */
	uint64_t attempt_ms;      /* when the last one began */
	struct issuer_memory memory;
	struct arena arena;
	const char *token;
	uint64_t renew_ms;
};

void issuance_send(struct issuance *issuance, const char *target, struct http_fields fields,
		   struct slice body)
{
	struct http_head request = { .method = "POST", .target = target, .fields = fields };

	http_fields_add(&issuance->arena, &request.fields, "User-Agent",
			"fortrun/" PACKAGE_VERSION);
	issuance->fetch =
		fetch_new(&issuance->credential->issuer.endpoint, &request, body, issuance->job);
}

int issuance_receive(struct issuance *issuance, struct error *err)
{
	struct fetch_answer answer;
	struct error unquoted; /* a parser's error may quote a token */

	if (issuance->status)
		return STEP_DONE;

	int step = fetch_finish(issuance->fetch, &answer, err);

	if (step < 0)
		return error_wrap(err, "ask %s for a token",
				  issuance->credential->issuer.endpoint.host.name);
	if (step == STEP_DONE) {
		issuance->status = answer.head->status;
		json_parse(&issuance->arena, "answer", answer.body, &issuance->answer, &unquoted);
	}
	return step;
}

static void end_attempt(struct token_cache *cache)
{
	auto_free struct issuance *attempt = take_ptr(&cache->attempt);

	fetch_free(attempt->fetch);
	lease_clear(&attempt->lease);
	secret_read_clear(&attempt->secret);
	arena_clear(&attempt->arena);
}

static int keep_token(struct token_cache *cache, struct error *err)
{
	const struct issuance *attempt = cache->attempt;
	struct slice token = slice_of(attempt->token);

	if (credential_check_line(&token, "issuer's token", err) < 0)
		return -1;
	arena_clear(&cache->arena);
	cache->token = arena_strndup(&cache->arena, token.ptr, token.len);
	cache->renew_ms = clock_uptime_ms() + attempt->lifetime_ms -
			  MIN(attempt->lifetime_ms / 4, MAX_EARLY_RENEWAL_MS);
	return 0;
}

static void answer_waits(struct token_cache *cache, const struct error *failure)
{
	while (!TAILQ_EMPTY(&cache->waits)) {
		struct token_wait *wait = TAILQ_FIRST(&cache->waits);

		if (failure)
			wait->failure = *failure;
		else
			wait->token = arena_strdup(wait->arena, cache->token);
		token_wait_clear(wait);
		job_wake(wait->job);
	}
}

static bool begin_attempt(struct token_cache *cache)
{
	uint64_t now_ms = clock_uptime_ms();

	if (TAILQ_EMPTY(&cache->waits))
		return false;
	if (cache->attempt_ms && now_ms < cache->attempt_ms + ATTEMPT_SPACING_MS) {
		job_set_timeout(&cache->job, cache->attempt_ms + ATTEMPT_SPACING_MS - now_ms);
		return false;
	}
	cache->attempt_ms = now_ms;
	cache->attempt = xcalloc(1, sizeof(*cache->attempt));
	cache->attempt->credential = cache->credential;
	cache->attempt->job = &cache->job;
	return true;
}

static void run_cache(void *subject)
{
	struct token_cache *cache = subject;
	struct error err;

	if (!cache->attempt && !begin_attempt(cache))
		return;

	int step = cache->issue(cache->attempt, &cache->memory, &err);

	if (step == STEP_WAITING)
		return;
	if (step < 0 || keep_token(cache, &err) < 0) {
		err.code = EIO; /* whatever it was, it is not the request's fault */
		answer_waits(cache, &err);
	} else {
		answer_waits(cache, NULL);
	}
	end_attempt(cache);
}

static struct token_cache *cache_for(const struct credential *credential, token_issuer *issue)
{
	static struct token_cache *caches;

	for (struct token_cache *cache = caches; cache; cache = cache->next)
		if (cache->credential == credential)
			return cache;

	struct token_cache *cache = xcalloc(1, sizeof(*cache));

	*cache = (struct token_cache){ .next = caches, .credential = credential, .issue = issue };
	TAILQ_INIT(&cache->waits);
	job_init(&cache->job, run_cache, cache);
	caches = cache;
	return cache;
}

static struct token_wait *begin_wait(struct credential_use *use, struct token_cache *cache)
{
	struct token_wait *wait = arena_alloc(use->arena, sizeof(*wait));

	*wait = (struct token_wait){ .cache = cache, .arena = use->arena, .job = use->job };
	if (clock_uptime_ms() < cache->renew_ms) {
		wait->token = arena_strdup(use->arena, cache->token);
	} else {
		TAILQ_INSERT_TAIL(&cache->waits, wait, waiting);
		wait->is_waiting = true;
		job_wake(&cache->job);
	}
	return wait;
}

int token_get(struct credential_use *use, token_issuer *issue, struct slice *token,
	      struct error *err)
{
	if (!use->token)
		use->token = begin_wait(use, cache_for(use->credential, issue));
	if (use->token->is_waiting)
		return STEP_WAITING;
	if (!use->token->token) {
		*err = use->token->failure;
		return -1;
	}
	*token = slice_of(use->token->token);
	return STEP_DONE;
}

void token_was_refused(const struct token_wait *wait)
{
	if (wait && wait->token && strcmp(wait->token, wait->cache->token) == 0)
		wait->cache->renew_ms = 0;
}

void token_wait_clear(struct token_wait *wait)
{
	if (!wait || !wait->is_waiting)
		return;
	TAILQ_REMOVE(&wait->cache->waits, wait, waiting);
	wait->is_waiting = false;
}
