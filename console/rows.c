#include "console/rows.h"

struct buffer row_new(const char *id)
{
	struct buffer row = BUFFER_MAX(ROW_MAX_BYTES);

	json_open_map(&row, NULL);
	json_put_text(&row, "id", id);
	return row;
}

int row_send(struct rows *rows, struct buffer *row, struct error *err)
{
	json_close_map(row);
	if (buffer_check(row, "a row", err) < 0)
		return -1;
	return rows->add(rows, buffer_slice(row), err);
}
