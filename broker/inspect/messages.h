/* messages.h: take apart what a task sends on a WebSocket or in a gRPC call. No I/O. */
#pragma once

#include "lib/buffer.h"

enum {
	MESSAGE_MAX_BYTES_ON_WIRE = 16 * 1024 * 1024
};

enum framing_kind {
	FRAMED_AS_WEBSOCKET,
	FRAMED_AS_GRPC, /* a flag byte and a length; Connect's streams too */
};

struct message_reader {
	enum framing_kind kind;
	size_t read;            /* of the bytes on the wire: whole frames of this message */
	struct buffer payload;  /* of those frames, unmasked */
	struct buffer controls; /* the same of control frames, until the message is whole */
	bool is_open;           /* a WebSocket message lacks its last fragment */
};

/* "wire" starts with the message, and grows from one call to the next. Returns whether the message
 * is whole, or -1: EFBIG past the limit, EBADMSG for a frame that cannot be read. A control frame
 * amid the fragments of a message is put at its end. */
int message_read(struct message_reader *reader, struct slice wire, struct error *err);
/* Gets ready for the next message. */
void message_reader_reset(struct message_reader *reader);
