#include "shim/message.h"

#include <time.h>

#include "lib/text.h"

static void *allocate(void *arena, size_t size)
{
	return arena_alloc(arena, size);
}

static void keep(__attribute__((unused)) void *arena, __attribute__((unused)) void *memory)
{
}

void *message_new(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
	void *message = arena_alloc(arena, type->sizeof_message);

	protobuf_c_message_init(type, message);
	return message;
}

void *message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type,
		     struct slice bytes)
{
	ProtobufCAllocator allocator = { allocate, keep, arena };

	return protobuf_c_message_unpack(type, &allocator, bytes.len, (const uint8_t *)bytes.ptr);
}

ProtobufCBinaryData message_pack(struct arena *arena, const ProtobufCMessage *message)
{
	uint8_t *bytes = arena_alloc(arena, protobuf_c_message_get_packed_size(message) + 1);

	return (ProtobufCBinaryData){ protobuf_c_message_pack(message, bytes), bytes };
}

Any *message_wrap(struct arena *arena, const char *type_url, const ProtobufCMessage *message)
{
	Any *any = message_new(arena, &any__descriptor);

	any->type_url = arena_strdup(arena, type_url);
	any->value = message_pack(arena, message);
	return any;
}

const char *message_get_text(const ProtobufCMessage *message, const char *name)
{
	const ProtobufCFieldDescriptor *field =
		protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);

	return field ? *(char *const *)((const char *)message + field->offset) : NULL;
}

Time message_now(void)
{
	Time time = TIME__INIT;
	struct timespec now = { 0 };

	clock_gettime(CLOCK_REALTIME, &now);
	time.seconds = now.tv_sec;
	time.nanos = (int32_t)now.tv_nsec;
	return time;
}

char *message_text(struct arena *arena, const char *text)
{
	auto_buffer struct buffer escaped = BUFFER_MAX(6 * strlen(text));

	text_escape(&escaped, slice_of(text));
	return arena_strdup(arena, buffer_text(&escaped));
}
