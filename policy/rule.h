/* rule.h: what a request does, and the rules that match it: a verb and its arguments. */
#pragma once

#include "lib/list.h"
#include "lib/slice.h"

/* Bits, so that a set of them fits an unsigned. */
enum protocol {
	PROTOCOL_HTTP = 1 << 0,
	PROTOCOL_GIT = 1 << 1,
	PROTOCOL_GRAPHQL = 1 << 2,
};

/* Each has a row in the table in rule.c. */
enum verb {
	VERB_HTTP,             /* METHOD PATH */
	VERB_GIT_FETCH,        /* git fetch REPO */
	VERB_GIT_PUSH,         /* git push REPO BRANCH */
	VERB_GIT_TAG,          /* git tag REPO TAG */
	VERB_GIT_DELETE,       /* git delete REPO REF */
	VERB_GRAPHQL_QUERY,    /* graphql query */
	VERB_GRAPHQL_MUTATION, /* graphql mutation FIELD */
	VERBS,
};

enum {
	VERB_MAX_ARGS = 2
};

/* One thing that a request does. A NULL argument is not known yet, as the branch is when a push
 * begins: any rule that allows covers it, and only a rule that denies "**" refuses it. */
struct action {
	enum verb verb;
	const char *args[VERB_MAX_ARGS];
};

struct actions {
	LIST(struct action);
};

/* Weakest first: of the rules that match, the strongest decides. */
enum effect {
	EFFECT_ALLOW,
	EFFECT_DENY,
};

struct rule {
	enum effect effect;
	struct action pattern;
	const char *text; /* as written */
};

struct rules {
	LIST(struct rule);
};

enum protocol verb_protocol(enum verb verb);
int rule_parse(struct arena *arena, const char *text, enum effect effect, struct rule *rule,
	       struct error *err);
bool rule_matches(const struct rule *rule, const struct action *action);
/* The action in a rule's words, for messages and receipts: "git push acme/app main". */
const char *action_format(struct arena *arena, const struct action *action);
