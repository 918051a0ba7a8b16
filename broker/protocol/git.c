/* git.c: names what a request of git's smart HTTP does: a fetch, or each update of a push. */
#include "broker/protocol/decode.h"
#include "broker/protocol/git_push.h"
#include "policy/route.h"

enum {
	COMMANDS_MAX_BYTES = 1024 * 1024,
	REPORT_MAX_BYTES = 4 * COMMANDS_MAX_BYTES,
};

static bool git_claims(const struct protocol_request *request)
{
	struct action action;

	return route_git(request->arena, request->head->method, request->target, &action) !=
	       ROUTE_PLAIN;
}

static enum verb verb_of(const struct git_update *update)
{
	struct slice ref = slice_of(update->ref);

	if (update->deletes)
		return VERB_GIT_DELETE;
	return slice_strip_prefix(&ref, "refs/tags/") ? VERB_GIT_TAG : VERB_GIT_PUSH;
}

static int read_push(struct protocol_request *request, const char *repo, struct error *err)
{
	struct git_push *push = arena_alloc(request->arena, sizeof(*push));
	auto_decoded struct decoded body = { 0 };

	if (decode_body(request, COMMANDS_MAX_BYTES, &body, err) < 0)
		return -1;

	int result = git_push_parse(request->arena, body.bytes, body.complete, push, err);

	if (result == GIT_PUSH_INCOMPLETE)
		return decode_ask_for_more(request, &body, COMMANDS_MAX_BYTES,
					   "the push's list of refs", err);
	if (result < 0)
		return -1;
	list_for_each (update, &push->updates)
		*list_push(request->arena, &request->actions) =
			(struct action){ verb_of(update), { repo, update->ref } };
	list_for_each (option, &push->options)
		*list_push(request->arena, &request->actions) =
			(struct action){ VERB_GIT_PUSH_OPTION, { repo, *option } };
	request->state = push;
	return 0;
}

static int git_read(struct protocol_request *request, struct error *err)
{
	struct action action;
	enum route route =
		route_git(request->arena, request->head->method, request->target, &action);

	if (route == ROUTE_ODD || request->head->upgrade)
		return error_set(
			err, EBADMSG,
			"the request resembles git's, but is not in the form that git sends");
	if (route == ROUTE_BODY) {
		int result = read_push(request, action.args[0], err);

		if (result != 0 || request->actions.count)
			return result;
	}
	*list_push(request->arena, &request->actions) = action;
	request->read_only = !action.possible;
	return 0;
}

/* git shows the text of a 403 only at the start of a fetch or a push. Later it needs a report. */
static void git_refuse(const struct protocol_request *request, const struct decision *decision,
		       struct http_head *head, struct buffer *body)
{
	const struct git_push *push = request->state;
	const struct action *refused = decision->refused;

	if (!push || !push->wants_report)
		return;
	buffer_clear(body);
	*body = BUFFER_MAX(REPORT_MAX_BYTES);
	git_push_reject(push,
			refused && refused->verb != VERB_GIT_PUSH_OPTION ? refused->args[1] : NULL,
			arena_printf(request->arena, "fortrun: %s", decision->message), body);
	head->status = 200;
	head->length = body->len;
	http_fields_set(request->arena, &head->fields, "Content-Type",
			"application/x-git-receive-pack-result");
}

const struct protocol_reader git_reader = { PROTOCOL_GIT, "git", git_claims, git_read, git_refuse };
