#include "lib/units.h"

#include <inttypes.h>

#include "lib/slice.h"

struct unit {
	const char *suffix;
	uint64_t size;
};

/* Largest first. The last row is empty. */
static const struct unit byte_units[] = {
	{ "Ti", 1ULL << 40 }, { "Gi", 1ULL << 30 }, { "Mi", 1ULL << 20 }, { "Ki", 1024 }, { 0 },
};
static const struct unit time_units[] = {
	{ "d", 86400000 }, { "h", 3600000 }, { "m", 60000 }, { "s", 1000 }, { "ms", 1 }, { 0 },
};

#define DIGITS "0123456789"

enum {
	MAX_DECIMALS = 6
};

/* A decimal number, and the letters after it. */
struct amount {
	uint64_t whole, millionths;
	struct slice suffix;
};

static struct slice take_run(struct slice *text, const char *bytes, bool wanted)
{
	struct slice run = { 0 };
	size_t len = 0;

	while (len < text->len && slice_has(slice_of(bytes), text->ptr[len]) == wanted)
		len++;
	slice_take(text, len, &run);
	return run;
}

static bool take_amount(struct slice *text, struct amount *amount)
{
	struct slice whole = take_run(text, DIGITS, true);
	struct slice decimals = { 0 };

	*amount = (struct amount){ 0 };
	if (slice_strip_prefix(text, ".")) {
		decimals = take_run(text, DIGITS, true);
		if (decimals.len > MAX_DECIMALS || !slice_to_u64(decimals, &amount->millionths))
			return false;
	}
	for (size_t i = decimals.len; i < MAX_DECIMALS; i++)
		amount->millionths *= 10;
	amount->suffix = slice_trim(take_run(text, DIGITS ".", false));
	return whole.len ? slice_to_u64(whole, &amount->whole) : decimals.len > 0;
}

/* Totals stay within 63 bits, since the kernel and the OCI specification use signed limits. */
static bool add_amount(uint64_t *total, struct amount amount, uint64_t unit)
{
	uint64_t value;

	return unit && !__builtin_mul_overflow(amount.whole, unit, &value) &&
	       !__builtin_add_overflow(value, amount.millionths * unit / 1000000, &value) &&
	       !__builtin_add_overflow(*total, value, total) && *total <= INT64_MAX;
}

static int finish(const char *text, bool valid, uint64_t value, const char *expected, uint64_t *out,
		  struct error *err)
{
	if (!valid)
		return error_set(err, EINVAL, "\"%.40s\" is not %s", text, expected);
	if (!value)
		return error_set(err, EINVAL, "\"%.40s\" is too small; it must be more than zero",
				 text);
	*out = value;
	return 0;
}

int units_parse_count(const char *text, uint64_t *count, struct error *err)
{
	uint64_t value = 0;
	bool valid = slice_to_u64(slice_trim(slice_of(text)), &value) && value <= INT64_MAX;

	return finish(text, valid, value, "a whole number, such as 1024", count, err);
}

static uint64_t byte_unit(struct slice suffix)
{
	if (!slice_strip_suffix(&suffix, "B"))
		slice_strip_suffix(&suffix, "b");
	for (const struct unit *unit = byte_units; unit->suffix; unit++)
		if (slice_is_nocase(suffix, unit->suffix) ||
		    slice_is_nocase(suffix, (char[]){ unit->suffix[0], '\0' }))
			return unit->size;
	return suffix.len ? 0 : 1;
}

int units_parse_bytes(const char *text, uint64_t *bytes, struct error *err)
{
	struct slice rest = slice_trim(slice_of(text));
	struct amount amount;
	uint64_t value = 0;
	bool valid = take_amount(&rest, &amount) && !rest.len &&
		     (byte_unit(amount.suffix) > 1 || !amount.millionths) &&
		     add_amount(&value, amount, byte_unit(amount.suffix));

	return finish(text, valid, value, "a size, such as 512Mi or 4Gi", bytes, err);
}

int units_parse_millicpus(const char *text, uint64_t *millicpus, struct error *err)
{
	struct slice rest = slice_trim(slice_of(text));
	bool thousandths = slice_strip_suffix(&rest, "m");
	struct amount amount;
	uint64_t value = 0;
	bool valid = take_amount(&rest, &amount) && !rest.len && !amount.suffix.len &&
		     add_amount(&value, amount, thousandths ? 1 : 1000) && value <= UINT32_MAX;

	return finish(text, valid, value, "a number of CPUs, such as 1.5 or 500m", millicpus, err);
}

static uint64_t time_unit(struct slice suffix)
{
	const struct unit *unit = time_units;

	while (unit->suffix && !slice_is(suffix, unit->suffix))
		unit++;
	return unit->size;
}

int units_parse_duration_ms(const char *text, uint64_t *ms, struct error *err)
{
	struct slice rest = slice_trim(slice_of(text));
	struct amount amount;
	uint64_t value = 0;
	bool valid = rest.len > 0;

	while (valid && rest.len)
		valid = take_amount(&rest, &amount) &&
			add_amount(&value, amount, time_unit(amount.suffix));
	return finish(text, valid, value, "a duration with a unit, such as 45s, 30m or 1h30m", ms,
		      err);
}

const char *units_format_count(struct arena *arena, uint64_t count)
{
	return arena_printf(arena, "%" PRIu64, count);
}

const char *units_format_bytes(struct arena *arena, uint64_t bytes)
{
	for (const struct unit *unit = byte_units; unit->suffix; unit++)
		if (bytes && bytes % unit->size == 0)
			return arena_printf(arena, "%" PRIu64 "%s", bytes / unit->size,
					    unit->suffix);
	return units_format_count(arena, bytes);
}

const char *units_format_millicpus(struct arena *arena, uint64_t millicpus)
{
	unsigned decimals = (unsigned)(millicpus % 1000);
	int width = 3;

	if (!decimals)
		return units_format_count(arena, millicpus / 1000);
	for (; decimals % 10 == 0; decimals /= 10)
		width--;
	return arena_printf(arena, "%" PRIu64 ".%0*u", millicpus / 1000, width, decimals);
}

const char *units_format_duration_ms(struct arena *arena, uint64_t ms)
{
	const char *text = ms ? "" : "0s";

	for (const struct unit *unit = time_units; unit->size; unit++) {
		if (ms >= unit->size)
			text = arena_printf(arena, "%s%" PRIu64 "%s", text, ms / unit->size,
					    unit->suffix);
		ms %= unit->size;
	}
	return text;
}
