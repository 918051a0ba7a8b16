#include "lib/clock.h"

#include <stdio.h>
#include <time.h>

static uint64_t read_ms(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

uint64_t clock_uptime_ms(void)
{
	return read_ms(CLOCK_BOOTTIME);
}

uint64_t clock_wall_ms(void)
{
	return read_ms(CLOCK_REALTIME);
}

struct timestamp clock_format(struct timespec moment)
{
	struct timestamp stamp = { "" };
	struct tm parts = { 0 };

	gmtime_r(&moment.tv_sec, &parts);

	size_t len = strftime(stamp.text, sizeof(stamp.text), "%Y-%m-%dT%H:%M:%S", &parts);

	snprintf(stamp.text + len, sizeof(stamp.text) - len, ".%06uZ",
		 (unsigned)(moment.tv_nsec / 1000) % 1000000);
	return stamp;
}

struct timestamp clock_timestamp(void)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_REALTIME, &now);
	return clock_format(now);
}

struct timestamp clock_format_ms(uint64_t wall_ms)
{
	return clock_format(
		(struct timespec){ (time_t)(wall_ms / 1000), (long)(wall_ms % 1000) * 1000000 });
}
