#include "ledger/hold.h"

#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "ledger/digest.h"
#include "ledger/host_chain.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/json.h"
#include "lib/json_writer.h"

enum {
	HOLD_FORMAT = 1,
	RECORD_MAX_BYTES = 64 * 1024,
	LOCK_RETRY_MS = 5,
	LOCK_PATIENCE_MS = 30 * 1000,
};

#define AT(member) offsetof(struct hold, member)

static const struct field record_fields[] = {
	{ "state", read_choice, AT(state), FIELD_REQUIRED, hold_states },
	{ "digest", read_text, AT(digest), FIELD_REQUIRED },
	{ "bytes", read_u64, AT(bytes), FIELD_REQUIRED },
	{ "created_ms", read_u64, AT(created_ms), FIELD_REQUIRED },
	{ "expires_ms", read_u64, AT(expires_ms), FIELD_REQUIRED },
	{ "retention_ms", read_u64, AT(retention_ms), FIELD_REQUIRED },
	{ "closed_ms", read_u64, AT(closed_ms) },
	{ "reviewer", read_text, AT(reviewer) },
	{ "note", read_text, AT(note) },
	{ "status", read_u64, AT(status) },
};

static int save(int lock_fd, const struct hold *hold, struct error *err)
{
	auto_buffer struct buffer json = BUFFER_MAX(RECORD_MAX_BYTES);

	json_open_map(&json, NULL);
	json_put_u64(&json, "v", HOLD_FORMAT);
	json_put_text(&json, "state", hold_state_name(hold->state));
	text_fields_put(&json, identity_fields, &hold->identity);
	json_open_map(&json, "why");
	text_fields_put(&json, receipt_fields, &hold->why);
	json_close_map(&json);
	json_put_text(&json, "digest", hold->digest);
	json_put_u64(&json, "bytes", hold->bytes);
	json_put_u64(&json, "created_ms", hold->created_ms);
	json_put_u64(&json, "expires_ms", hold->expires_ms);
	json_put_u64(&json, "retention_ms", hold->retention_ms);
	json_put_u64(&json, "closed_ms", hold->closed_ms);
	json_put_text(&json, "reviewer", hold->reviewer);
	json_put_text(&json, "note", hold->note);
	json_put_u64(&json, "status", hold->status);
	json_close_map(&json);
	if (buffer_check(&json, "a hold's record", err) < 0)
		return -1;
	return file_replace(lock_fd, HOLD_RECORD_FILE, buffer_slice(&json), 0600, FILE_SYNCED, err);
}

static int load(struct arena *arena, int dir_fd, const char *id, struct hold *hold,
		struct error *err)
{
	static const struct shape shape = SHAPE(struct hold, record_fields, UNKNOWN_IGNORED);
	const char *name = arena_printf(arena, HOLDS_FOLDER "/%s/" HOLD_RECORD_FILE, id);
	struct hold read = { .id = arena_strdup(arena, id) };
	const struct node *root;
	struct slice text;

	if (file_load(arena, dir_fd, HOLD_RECORD_FILE, RECORD_MAX_BYTES, &text, err) < 0 ||
	    json_parse(arena, name, text, &root, err) < 0 ||
	    fields_read(arena, &shape, root, &read, err) < 0)
		return -1;
	text_fields_read(identity_fields, root, &read.identity);
	text_fields_read(receipt_fields, node_get(root, "why"), &read.why);
	if (!read.identity.task || !read.identity.policy || !read.identity.launcher)
		return node_error(root, err, "does not say whose hold it is");
	*hold = read;
	return 0;
}

int hold_open(int data_fd, const char *id, struct error *err)
{
	auto_arena struct arena arena = { 0 };

	if (!hold_is_id(slice_of(id)))
		return error_set(err, ENOENT, "a hold's id is %d hex digits", HOLD_ID_LEN);

	const char *path = arena_printf(&arena, HOLDS_FOLDER "/%s", id);
	int fd = openat(data_fd, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return fd < 0 ? error_errno(err, "open %s", path) : fd;
}

void hold_erase(int data_fd, int lock_fd, const char *id)
{
	auto_arena struct arena arena = { 0 };
	struct strings names = { 0 };
	struct error ignored;

	file_list(&arena, lock_fd, ".", &names, &ignored);
	list_for_each (name, &names)
		if (strcmp(*name, HOLD_RECORD_FILE) != 0)
			unlinkat(lock_fd, *name, 0);
	unlinkat(lock_fd, HOLD_RECORD_FILE, 0);
	unlinkat(data_fd, arena_printf(&arena, HOLDS_FOLDER "/%s", id), AT_REMOVEDIR);
}

static int make_folder(int data_fd, const char *path, const char *parent, struct error *err)
{
	if (mkdirat(data_fd, path, 0700) < 0 && errno != EEXIST)
		return error_errno(err, "make the folder %s", path);
	return file_sync(data_fd, parent, err);
}

int hold_create(struct arena *arena, int data_fd, struct hold *hold, struct slice request,
		struct error *err)
{
	if (make_folder(data_fd, HOLDS_FOLDER, ".", err) < 0 ||
	    make_folder(data_fd, arena_printf(arena, HOLDS_FOLDER "/%s", hold->id), HOLDS_FOLDER,
			err) < 0)
		return -1;

	auto_close int lock_fd = hold_open(data_fd, hold->id, err);

	if (lock_fd < 0)
		return -1;
	if (flock(lock_fd, LOCK_EX | LOCK_NB) < 0)
		return error_errno(err, "lock a new hold");
	hold->state = HOLD_PENDING;
	hold->digest = arena_strdup(arena, digest_of(request).hex);
	hold->bytes = request.len;
	if (file_replace(lock_fd, HOLD_REQUEST_FILE, request, 0600, FILE_SYNCED, err) < 0 ||
	    save(lock_fd, hold, err) < 0) {
		hold_erase(data_fd, lock_fd, hold->id);
		return -1;
	}
	return take_fd(&lock_fd);
}

int hold_note(int data_fd, const struct hold *hold, const struct receipt *receipt,
	      struct error *err)
{
	struct receipt entry = *receipt;

	entry.hold = hold->id;
	entry.reviewer = hold->reviewer;
	return host_chain_add(data_fd, &hold->identity, &entry, err);
}

static int note_state(int data_fd, const struct hold *hold, const char *reason, struct error *err)
{
	auto_arena struct arena arena = { 0 };
	struct receipt receipt = {
		.kind = "review",
		.outcome = hold->state == HOLD_SENDING ? "approved" : hold_state_name(hold->state),
		.reason = reason,
		.detail = hold->note,
		.target = hold->why.target,
		.service = hold->why.service,
	};

	if (hold->state > HOLD_SENDING) {
		receipt.kind = "delivery";
		receipt.outcome = NULL;
	}
	if (hold->status)
		receipt.extra =
			slice_of(arena_printf(&arena, "{\"status\":%u}", (unsigned)hold->status));
	return hold_note(data_fd, hold, &receipt, err);
}

int hold_advance(int data_fd, int lock_fd, struct hold *hold, const char *reason, struct error *err)
{
	if (hold_state_is_final(hold->state) && !hold->closed_ms)
		hold->closed_ms = clock_wall_ms();
	return note_state(data_fd, hold, reason, err) < 0 ? -1 : save(lock_fd, hold, err);
}

static bool has_lapsed(const struct hold *hold)
{
	return hold->state == HOLD_PENDING && clock_wall_ms() >= hold->expires_ms;
}

/* What time or a crash has made of a hold is so even if a full disk keeps it from being written.
 * The next reader then tries again. */
static int load_and_settle(struct arena *arena, int data_fd, int lock_fd, const char *id,
			   struct hold *hold, struct error *err)
{
	struct error ignored;

	if (load(arena, lock_fd, id, hold, err) < 0)
		return -1;
	if (has_lapsed(hold)) {
		hold->state = HOLD_EXPIRED;
		hold->closed_ms = hold->expires_ms;
		hold_advance(data_fd, lock_fd, hold, "no-review", &ignored);
	} else if (hold->state == HOLD_SENDING) {
		hold->state = HOLD_UNKNOWN;
		hold->note = "its sender ended before it had stored a result";
		hold_advance(data_fd, lock_fd, hold, hold_state_name(HOLD_UNKNOWN), &ignored);
	}
	return 0;
}

int hold_read(struct arena *arena, int data_fd, const char *id, struct hold *hold,
	      struct error *err)
{
	auto_close int fd = hold_open(data_fd, id, err);

	if (fd < 0 || load(arena, fd, id, hold, err) < 0)
		return -1;
	if ((has_lapsed(hold) || hold->state == HOLD_SENDING) && flock(fd, LOCK_EX | LOCK_NB) == 0)
		return load_and_settle(arena, data_fd, fd, id, hold, err);
	return 0;
}

/* The lock is not waited for, since a sender may keep it for as long as its service takes. */
int hold_lock_pending(struct arena *arena, int data_fd, const char *id, struct hold *hold,
		      struct error *err)
{
	uint64_t deadline_ms = clock_uptime_ms() + LOCK_PATIENCE_MS;
	auto_close int fd = hold_open(data_fd, id, err);

	while (fd >= 0) {
		bool locked = flock(fd, LOCK_EX | LOCK_NB) == 0;

		if ((locked ? load_and_settle(arena, data_fd, fd, id, hold, err)
			    : load(arena, fd, id, hold, err)) < 0)
			return -1;
		if (hold->state != HOLD_PENDING)
			return error_set(
				err, EALREADY, "hold %s is no longer pending: it is %s%s%s", id,
				hold_state_name(hold->state),
				hold->reviewer ? ", after a review by " : "", hold->reviewer ?: "");
		if (locked)
			return take_fd(&fd);
		if (clock_uptime_ms() > deadline_ms)
			return error_set(err, EBUSY, "another process is busy with hold %s", id);
		poll(NULL, 0, LOCK_RETRY_MS);
	}
	return -1;
}

static int read_part(int data_fd, const struct hold *hold, const char *name, struct buffer *out,
		     struct error *err)
{
	auto_close int fd = hold_open(data_fd, hold->id, err);

	return fd < 0 || file_read(fd, name, out, err) < 0 ? error_wrap(err, "hold %s", hold->id)
							   : 0;
}

int hold_read_request(int data_fd, const struct hold *hold, struct buffer *request,
		      struct error *err)
{
	if (read_part(data_fd, hold, HOLD_REQUEST_FILE, request, err) < 0)
		return -1;

	struct digest digest = digest_of(buffer_slice(request));

	if (!digest_is(&digest, hold->digest))
		return error_set(err, EBADMSG,
				 "the request of hold %s has changed since it was held; reject it",
				 hold->id);
	return 0;
}

int hold_read_answer(int data_fd, const struct hold *hold, struct buffer *answer, struct error *err)
{
	return read_part(data_fd, hold, HOLD_ANSWER_FILE, answer, err);
}
