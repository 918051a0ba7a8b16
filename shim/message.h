/* message.h: protobuf messages to and from bytes, in an arena. */
#pragma once

#include "lib/arena.h"
#include "lib/slice.h"
#include "shim/api/ttrpc.pb-c.h"

/* An empty message of that type. */
void *message_new(struct arena *arena, const ProtobufCMessageDescriptor *type);
/* NULL if the bytes are not such a message. */
void *message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type,
		     struct slice bytes);
ProtobufCBinaryData message_pack(struct arena *arena, const ProtobufCMessage *message);
Any *message_wrap(struct arena *arena, const char *type_url, const ProtobufCMessage *message);
/* A string field, or NULL if the type has none of that name. */
const char *message_get_text(const ProtobufCMessage *message, const char *name);
Time message_now(void);
/* Any bytes as a string field: valid UTF-8, with nothing that a terminal would act on. */
char *message_text(struct arena *arena, const char *text);

static inline struct slice message_bytes(ProtobufCBinaryData data)
{
	return (struct slice){ (const char *)data.data, data.len };
}
