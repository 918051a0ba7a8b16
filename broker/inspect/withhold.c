#include "broker/inspect/withhold.h"

#include "broker/inspect/examination.h"

bool withhold_text(struct slice text)
{
	struct scan scan = { .classes = INSPECT_OUTBOUND,
			     .decisive = INSPECT_OUTBOUND,
			     .brief = true };
	struct error ignored;

	return scan_bytes(examination_scanner(), &scan, text, &ignored) < 0 || scan_found(&scan);
}

void withhold_spell_name(struct buffer *out, struct slice name)
{
	buffer_add(out, name);
	buffer_add_byte(out, '\n');
	for (size_t i = 0; i < name.len; i++)
		if (name.ptr[i] != '.')
			buffer_add_byte(out, name.ptr[i]);
	buffer_add_byte(out, '\n');
}

bool withhold_name(struct slice name)
{
	auto_buffer struct buffer spellings = BUFFER_MAX(2 * name.len + 2);

	withhold_spell_name(&spellings, name);
	return withhold_text(buffer_slice(&spellings));
}
