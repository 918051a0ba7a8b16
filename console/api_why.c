/* api_why.c: find one receipt by its id, and explain it. */
#include <inttypes.h>

#include "console/api.h"
#include "console/remedy.h"
#include "ledger/folder.h"

enum {
	FOUND = 1
};

struct search {
	const char *chain;
	uint64_t seq;
	struct rows *rows;
};

static int send_if_wanted(void *context, const char *chain, const struct record *record,
			  struct error *err)
{
	const struct search *search = context;

	if (record->seq != search->seq || strcmp(chain, search->chain) != 0)
		return 0;

	auto_arena struct arena arena = { 0 };
	auto_buffer struct buffer row = api_receipt_row(chain, record);
	struct remedy remedy = remedy_for(&arena, record);

	json_put_text(&row, "explanation", remedy.explanation);
	json_put_text(&row, "remedy", remedy.change);
	return row_send(search->rows, &row, err) < 0 ? -1 : FOUND;
}

int api_why(const struct config *config, const char *id, struct rows *rows, struct error *err)
{
	auto_arena struct arena arena = { 0 };
	struct search search = { .rows = rows };
	struct slice number = slice_trim(slice_of(id));
	struct slice name;

	if (!slice_cut(&number, '-', &name) || !slice_to_u64(number, &search.seq))
		return error_set(err, EINVAL,
				 "\"%.100s\" is not a receipt's id, which is TASK-NUMBER: see "
				 "\"fortctl receipts\"",
				 id);

	struct receipt_filter filter = { .task = arena_strndup(&arena, name.ptr, name.len) };
	auto_close int data_fd =
		slice_is(name, HOST_CHAIN)
			? api_open_data(config, err)
			: api_open_task(&arena, config, filter.task, &filter.task, err);

	if (data_fd < 0)
		return -1;
	search.chain = filter.task;

	int result = ledger_read(
		data_fd, &filter,
		&(struct receipt_visitor){ .visit = send_if_wanted, .context = &search }, err);

	if (!result)
		return error_set(err, ENOENT, "the chain %s has no receipt %" PRIu64, filter.task,
				 search.seq);
	return result < 0 ? -1 : 0;
}
