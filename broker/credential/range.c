#include "broker/credential/range.h"

#include <inttypes.h>
#include <sys/param.h>

/* Beyond any real offset, and safe to add to. */
#define FAR_END ((uint64_t)INT64_MAX)

static bool take_unit(struct slice *value)
{
	if (!slice_is_nocase(slice_head(*value, strlen("bytes")), "bytes"))
		return false;
	*value = slice_from(*value, strlen("bytes"));
	return true;
}

static bool read_offset(struct slice text, uint64_t *offset)
{
	return slice_to_u64(slice_trim(text), offset) && *offset <= FAR_END;
}

static bool read_wish(struct slice value, struct range *range)
{
	struct slice first;

	if (!slice_strip_prefix(&value, "=") || !slice_cut(&value, '-', &first))
		return false;
	range->is_suffix = !first.len;
	range->last = FAR_END;
	if (range->is_suffix)
		return read_offset(value, &range->last) && range->last;
	return read_offset(first, &range->first) &&
	       (!value.len || read_offset(value, &range->last)) && range->first <= range->last;
}

static const char *widened(struct arena *arena, const struct range *range)
{
	uint64_t first = range->first - MIN(range->first, range->margin);
	uint64_t last = MIN(range->last + range->margin, FAR_END);

	if (range->is_suffix)
		return arena_printf(arena, "bytes=-%" PRIu64, last);
	if (last == FAR_END)
		return arena_printf(arena, "bytes=%" PRIu64 "-", first);
	return arena_printf(arena, "bytes=%" PRIu64 "-%" PRIu64, first, last);
}

void range_widen(struct range *range, struct arena *arena, struct http_head *request,
		 uint64_t margin)
{
	struct slice value = slice_of(http_fields_get(&request->fields, "Range"));

	/* Other units page through records, and an upload's range is not the answer's. */
	if (!http_method_is(request, "GET") || !take_unit(&value))
		return;
	range->margin = margin;
	range->is_widened =
		http_fields_count(&request->fields, "Range") == 1 && read_wish(value, range);
	http_fields_remove(&request->fields, "Range");
	if (range->is_widened)
		http_fields_add(arena, &request->fields, "Range", widened(arena, range));
}

struct content_range {
	uint64_t first, last, total;
};

static bool read_content_range(struct slice value, struct content_range *sent)
{
	struct slice first;
	struct slice last;

	return slice_cut(&value, '-', &first) && slice_cut(&value, '/', &last) &&
	       read_offset(first, &sent->first) && read_offset(last, &sent->last) &&
	       read_offset(value, &sent->total) && sent->first <= sent->last &&
	       sent->last < sent->total;
}

static void describe(struct range *range, struct arena *arena, struct http_head *response,
		     const char *content_range)
{
	range->is_trimmed = true;
	response->has_length = true;
	response->length = range->keep;
	http_fields_set(arena, &response->fields, "Content-Range", content_range);
}

int range_narrow(struct range *range, struct arena *arena, struct http_head *response,
		 struct error *err)
{
	struct slice value = slice_of(http_fields_get(&response->fields, "Content-Range"));
	struct content_range sent;

	if (response->status != 206 || (value.len && !take_unit(&value)))
		return 0;
	if (!range->is_widened || !read_content_range(value, &sent))
		return error_set(err, EPROTO,
				 "it sent a part that cannot be checked for the credential");

	uint64_t first =
		range->is_suffix ? sent.total - MIN(sent.total, range->last) : range->first;
	/* A service may send less than it was asked for. */
	uint64_t safe_end = sent.last + 1 == sent.total
				    ? sent.total
				    : sent.last + 1 - MIN(sent.last + 1, range->margin);
	uint64_t end = range->is_suffix ? safe_end : MIN(safe_end, range->last + 1);

	if (first >= sent.total) {
		response->status = 416;
		response->reason = "Range Not Satisfiable";
		describe(range, arena, response,
			 arena_printf(arena, "bytes */%" PRIu64, sent.total));
		return 0;
	}
	if (first >= end || sent.first > first - MIN(first, range->margin))
		return error_set(err, EPROTO,
				 "it sent too little of a range to be checked for the credential");
	range->skip = first - sent.first;
	range->keep = end - first;
	describe(range, arena, response,
		 arena_printf(arena, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, first, end - 1,
			      sent.total));
	return 0;
}

void range_trim(struct range *range, struct evbuffer *in, struct evbuffer *out)
{
	if (!range->is_trimmed) {
		evbuffer_add_buffer(out, in);
		return;
	}

	size_t skipped = MIN(range->skip, evbuffer_get_length(in));
	size_t kept = MIN(range->keep, evbuffer_get_length(in) - skipped);

	evbuffer_drain(in, skipped);
	evbuffer_remove_buffer(in, out, kept);
	evbuffer_drain(in, evbuffer_get_length(in));
	range->skip -= skipped;
	range->keep -= kept;
}
