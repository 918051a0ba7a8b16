/* api_holds.c: list holds, and show one. */
#include "console/api_holds.h"

#include <sodium/utils.h>

#include "console/api.h"
#include "keeper/errand.h"
#include "ledger/holds.h"
#include "lib/clock.h"

enum {
	PIECE_BYTES = 768 * 1024
};

/* Reviewers are those that the policy names now, so that removing one takes effect at once. */
struct view {
	struct arena *arena;
	const struct config *config;
	const struct caller *caller;
	struct strings reviewed, not_reviewed; /* policies */
};

static bool reviews(struct view *view, const char *name)
{
	auto_arena struct arena scratch = { 0 };
	struct policy policy;
	struct error ignored;

	if (!strings_contain(&view->reviewed, name) && !strings_contain(&view->not_reviewed, name))
		strings_add(view->arena,
			    policy_load(&scratch, view->config, name, &policy, &ignored) == 0 &&
					    caller_is_reviewer(view->caller, &policy.review)
				    ? &view->reviewed
				    : &view->not_reviewed,
			    name);
	return strings_contain(&view->reviewed, name);
}

static bool may_see(struct view *view, const struct hold *hold)
{
	return view->caller->is_administrator || caller_has_task(view->caller, &hold->identity) ||
	       reviews(view, hold->identity.policy);
}

static bool starts_with(const char *text, const char *start)
{
	return !start || strncmp(text, start, strlen(start)) == 0;
}

struct buffer api_hold_row(const struct hold *hold)
{
	struct buffer row = row_new(hold->id);

	json_put_text(&row, "state", hold_state_name(hold->state));
	text_fields_put(&row, identity_fields, &hold->identity);
	json_put_text(&row, "target", hold->why.target);
	json_put_text(&row, "service", hold->why.service);
	json_put_text(&row, "rule", hold->why.rule);
	json_put_text(&row, "reason", hold->why.reason);
	json_put_text(&row, "detail", hold->why.detail);
	json_put_u64(&row, "bytes", hold->bytes);
	json_put_text(&row, "sha256", hold->digest);
	json_put_text(&row, "created", clock_format_ms(hold->created_ms).text);
	if (hold->state == HOLD_PENDING)
		json_put_text(&row, "expires", clock_format_ms(hold->expires_ms).text);
	if (hold->closed_ms)
		json_put_text(&row, "closed", clock_format_ms(hold->closed_ms).text);
	json_put_text(&row, "reviewer", hold->reviewer);
	json_put_text(&row, "note", hold->note);
	if (hold->status)
		json_put_u64(&row, "status", hold->status);
	return row;
}

int api_holds(const struct config *config, const struct caller *caller,
	      const struct hold_filter *filter, struct rows *rows, struct error *err)
{
	auto_close int data_fd = api_open_data(config, err);
	auto_arena struct arena arena = { 0 };
	struct view view = { &arena, config, caller };
	struct holds holds = { 0 };

	if (data_fd < 0)
		return err->code == ENOENT ? 0 : -1;
	if (holds_list(&arena, data_fd, &holds, err) < 0)
		return -1;
	list_for_each (hold, &holds) {
		if ((!filter->all && hold->state != HOLD_PENDING) ||
		    !starts_with(hold->identity.task, filter->task) || !may_see(&view, hold))
			continue;

		auto_buffer struct buffer row = api_hold_row(hold);

		if (row_send(rows, &row, err) < 0)
			return -1;
	}
	if (holds.damage && caller->is_administrator)
		return error_set(err, EBADMSG, "%s; remove its folder", holds.damage);
	return 0;
}

int api_open_hold(struct arena *arena, const struct config *config, const struct caller *caller,
		  const char *id, struct hold *hold, struct error *err)
{
	auto_close int data_fd = api_open_data(config, err);
	struct view view = { arena, config, caller };
	struct holds holds = { 0 };
	size_t found = 0;

	if (data_fd < 0 ? err->code != ENOENT : holds_list(arena, data_fd, &holds, err) < 0)
		return -1;
	list_for_each (candidate, &holds) {
		if (!id[0] || !starts_with(candidate->id, id) || !may_see(&view, candidate))
			continue;
		*hold = *candidate;
		found++;
	}
	if (found > 1)
		return error_set(err, EINVAL, "%zu holds start with \"%s\": give more of the id",
				 found, id);
	if (!found)
		return error_set(
			err, ENOENT,
			"there is no hold \"%.100s\" that you may see: see \"fortctl holds "
			"--all\"",
			id);
	return take_fd(&data_fd);
}

static int read_held(struct arena *arena, const struct config *config, const struct caller *caller,
		     const char *id, struct hold *hold, struct buffer *request, struct error *err)
{
	auto_close int data_fd = api_open_hold(arena, config, caller, id, hold, err);

	return data_fd < 0 ? -1 : hold_read_request(data_fd, hold, request, err);
}

int api_show(const struct config *config, const struct caller *caller, const char *id,
	     struct rows *rows, struct error *err)
{
	auto_buffer struct buffer request = BUFFER_MAX(HOLD_MAX_REQUEST_BYTES);
	auto_arena struct arena arena = { 0 };
	struct hold hold;
	const char *text;

	if (read_held(&arena, config, caller, id, &hold, &request, err) < 0)
		return -1;
	if (errand_describe(&arena, config, buffer_slice(&request), &text, err) < 0)
		return error_wrap(err, "the request cannot be shown, but --save FILE saves it");

	auto_buffer struct buffer row = api_hold_row(&hold);

	json_put_text(&row, "request", text);
	return row_send(rows, &row, err);
}

int api_held_bytes(const struct config *config, const struct caller *caller, const char *id,
		   struct rows *rows, struct error *err)
{
	size_t size = sodium_base64_ENCODED_LEN(PIECE_BYTES, sodium_base64_VARIANT_ORIGINAL);
	auto_buffer struct buffer request = BUFFER_MAX(HOLD_MAX_REQUEST_BYTES);
	auto_arena struct arena arena = { 0 };
	char *encoded = arena_alloc(&arena, size);
	struct hold hold;

	if (read_held(&arena, config, caller, id, &hold, &request, err) < 0)
		return -1;
	for (size_t offset = 0; offset < request.len; offset += PIECE_BYTES) {
		struct slice piece =
			slice_head(slice_from(buffer_slice(&request), offset), PIECE_BYTES);
		auto_buffer struct buffer row = row_new(hold.id);

		json_put_text(&row, "base64",
			      sodium_bin2base64(encoded, size, (const unsigned char *)piece.ptr,
						piece.len, sodium_base64_VARIANT_ORIGINAL));
		if (row_send(rows, &row, err) < 0)
			return -1;
	}
	return 0;
}
