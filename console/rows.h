/* rows.h: how a handler gives its answer: as JSON objects, each with an "id".
 *
 * A handler neither parses arguments nor prints, so that a command and a server can share it. */
#pragma once

#include "lib/json_writer.h"

enum {
	ROW_MAX_BYTES = 2 * 1024 * 1024
};

struct rows {
	int (*add)(struct rows *rows, struct slice json, struct error *err);
	/* Nothing more is coming for now. */
	int (*flush)(struct rows *rows, struct error *err);
};

/* An open JSON object that has its "id". Add members with json_put_*, then call row_send. */
struct buffer row_new(const char *id);
int row_send(struct rows *rows, struct buffer *row, struct error *err);
