#include "broker/task/dns_message.h"

enum {
	HEADER_BYTES = 12,
	MAX_LABEL_BYTES = 63,
	FLAG_RESPONSE = 0x8000,
	MASK_OPCODE = 0x7800,
	FLAG_AUTHORITATIVE = 0x0400,
	FLAG_RECURSION_DESIRED = 0x0100,
	FLAG_RECURSION_AVAILABLE = 0x0080,
	TYPE_A = 1,
	CLASS_IN = 1,
	POINTER_TO_QUESTION = 0xc000 | HEADER_BYTES,
	TTL_S = 3600,
};

static unsigned number_at(struct slice bytes, size_t offset)
{
	return (unsigned)((uint8_t)bytes.ptr[offset] << 8 | (uint8_t)bytes.ptr[offset + 1]);
}

static void add_number(struct buffer *out, unsigned value)
{
	buffer_add_byte(out, (char)(value >> 8));
	buffer_add_byte(out, (char)value);
}

/* A question is the first name in its message, so it has nothing to point back to. */
static bool take_name(struct slice *rest, struct buffer *name, bool *is_plain)
{
	struct slice size;
	struct slice label;

	while (slice_take(rest, 1, &size)) {
		uint8_t len = (uint8_t)size.ptr[0];

		if (len == 0)
			return !name->full;
		if (len > MAX_LABEL_BYTES || !slice_take(rest, len, &label))
			return false;
		if (slice_has(label, '.') || slice_has(label, ':'))
			*is_plain = false;
		if (name->len)
			buffer_add_byte(name, '.');
		buffer_add(name, label);
	}
	return false;
}

static enum dns_code parse_question(struct slice body, struct dns_query *query)
{
	auto_buffer struct buffer name = BUFFER_MAX(HOST_MAX_BYTES);
	struct slice rest = body;
	struct slice kind;
	struct error err;
	bool is_plain = true;

	if (!take_name(&rest, &name, &is_plain) || !slice_take(&rest, 4, &kind))
		return DNS_FORMAT_ERROR;
	query->question = slice_head(body, body.len - rest.len);
	query->wants_ipv4 = number_at(kind, 0) == TYPE_A && number_at(kind, 2) == CLASS_IN;
	if (!is_plain || host_parse(buffer_slice(&name), &query->host, &err) < 0 ||
	    query->host.kind != HOST_NAME)
		return DNS_NO_SUCH_NAME;
	return DNS_NO_ERROR;
}

bool dns_parse_query(struct slice message, struct dns_query *query)
{
	*query = (struct dns_query){ 0 };
	if (!slice_take(&message, HEADER_BYTES, &query->header) ||
	    (number_at(query->header, 2) & FLAG_RESPONSE))
		return false;
	if (number_at(query->header, 2) & MASK_OPCODE)
		query->code = DNS_NOT_IMPLEMENTED;
	else if (number_at(query->header, 4) != 1)
		query->code = DNS_FORMAT_ERROR;
	else
		query->code = parse_question(message, query);
	return true;
}

void dns_write_answer(struct buffer *out, const struct dns_query *query, uint32_t address)
{
	unsigned echoed = number_at(query->header, 2) & (MASK_OPCODE | FLAG_RECURSION_DESIRED);
	bool has_record = query->code == DNS_NO_ERROR && query->wants_ipv4;

	add_number(out, number_at(query->header, 0));
	add_number(out, FLAG_RESPONSE | FLAG_AUTHORITATIVE | FLAG_RECURSION_AVAILABLE | echoed |
				query->code);
	add_number(out, query->question.len > 0);
	add_number(out, has_record);
	add_number(out, 0);
	add_number(out, 0);
	buffer_add(out, query->question);
	if (!has_record)
		return;
	add_number(out, POINTER_TO_QUESTION);
	add_number(out, TYPE_A);
	add_number(out, CLASS_IN);
	add_number(out, 0);
	add_number(out, TTL_S);
	add_number(out, sizeof(address));
	add_number(out, address >> 16);
	add_number(out, address);
}
