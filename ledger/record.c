#include "ledger/record.h"

#include <sys/param.h>
#include <sys/stat.h>

#include "lib/json.h"

enum {
	FIRST_WINDOW_BYTES = 2048,
};

uint64_t record_number(const struct record *record, const char *name)
{
	const struct node *node = node_get(record->root, name);
	uint64_t value;

	return node && node->type == NODE_NUMBER && slice_to_u64(slice_of(node->text), &value)
		       ? value
		       : 0;
}

bool record_is(const struct record *record, const char *kind)
{
	return record->root && strcmp(record->receipt.kind, kind) == 0;
}

bool record_parse(struct arena *arena, struct slice line, struct record *record)
{
	struct record read = { 0 };
	struct error ignored;

	if (line.len > LEDGER_MAX_LINE_BYTES ||
	    json_parse(arena, "receipt", line, &read.root, &ignored) < 0)
		return false;
	read.version = record_number(&read, "v");
	read.seq = record_number(&read, "seq");
	read.time = node_get_text(read.root, "time");
	read.prev = node_get_text(read.root, "prev");
	read.host = node_get_text(read.root, "host");
	read.receipt.count = record_number(&read, "count");
	text_fields_read(identity_fields, read.root, &read.identity);
	text_fields_read(receipt_fields, read.root, &read.receipt);
	if (!read.version || !read.seq || !read.time || !read.prev || !read.host ||
	    !read.receipt.kind)
		return false;
	*record = read;
	return true;
}

static struct slice take_last_line(struct slice *text)
{
	size_t start = text->len;

	while (start && text->ptr[start - 1] != '\n')
		start--;

	struct slice line = slice_from(*text, start);

	*text = slice_head(*text, start);
	return line;
}

/* Looks backwards through the lines that lie wholly in the window. */
static bool find_last_receipt(struct arena *arena, struct slice window, bool is_whole_file,
			      struct tail *tail)
{
	struct slice rest = window;

	tail->lacks_newline = window.len && !slice_strip_suffix(&rest, "\n");
	for (;;) {
		struct slice line = take_last_line(&rest);
		size_t start = rest.len;
		bool is_first = !slice_strip_suffix(&rest, "\n");

		if (is_first && !is_whole_file)
			return false;
		if (line.len && record_parse(arena, line, &tail->last)) {
			tail->line = line;
			tail->line_offset = tail->file_bytes - window.len + start;
			tail->torn = slice_from(window, start + line.len + 1);
			return true;
		}
		if (is_first) {
			tail->torn = window;
			return true;
		}
	}
}

int record_read_before(struct arena *arena, int chain_fd, uint64_t offset, struct tail *tail,
		       struct error *err)
{
	*tail = (struct tail){ .file_bytes = offset };
	for (size_t want = FIRST_WINDOW_BYTES; want <= LEDGER_MAX_TORN_BYTES; want *= 8) {
		size_t size = MIN(want, offset);
		char *window = arena_alloc(arena, size);
		ssize_t len = pread(chain_fd, window, size, (off_t)(offset - size));

		if (len < 0)
			return error_errno(err, "read");
		if (find_last_receipt(arena, (struct slice){ window, (size_t)len }, size == offset,
				      tail))
			return 0;
	}
	return error_set(err, EBADMSG, "its last %d bytes hold no receipt: move the file aside",
			 LEDGER_MAX_TORN_BYTES);
}

int record_read_tail(struct arena *arena, int chain_fd, struct tail *tail, struct error *err)
{
	struct stat status;

	if (fstat(chain_fd, &status) < 0)
		return error_errno(err, "stat");
	return record_read_before(arena, chain_fd, (uint64_t)status.st_size, tail, err);
}

int record_find_end(struct arena *arena, int chain_fd, const struct tail *tail, struct record *end,
		    struct error *err)
{
	struct tail at = *tail;

	while (record_is(&at.last, "seal") || record_is(&at.last, "gap"))
		if (record_read_before(arena, chain_fd, at.line_offset, &at, err) < 0)
			return -1;
	*end = record_is(&at.last, "end") ? at.last : (struct record){ 0 };
	return 0;
}
