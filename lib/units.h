/* units.h: sizes, durations and CPU counts as people write them. Zero is refused. */
#pragma once

#include "lib/arena.h"

#include <stdint.h>

/* "1024". */
int units_parse_count(const char *text, uint64_t *count, struct error *err);
/* "4Gi", "4g", "4GiB", "1.5G" or bytes. Every suffix is a power of 1024, as Podman's are. */
int units_parse_bytes(const char *text, uint64_t *bytes, struct error *err);
/* "1.5", or "500m". */
int units_parse_millicpus(const char *text, uint64_t *millicpus, struct error *err);
/* "500ms", "45s", "30m", "1h30m", "2d". A bare number is refused as ambiguous. */
int units_parse_duration_ms(const char *text, uint64_t *ms, struct error *err);

/* Each gives text that its parser accepts. */
const char *units_format_count(struct arena *arena, uint64_t count);
const char *units_format_bytes(struct arena *arena, uint64_t bytes);
const char *units_format_millicpus(struct arena *arena, uint64_t millicpus);
const char *units_format_duration_ms(struct arena *arena, uint64_t ms);
