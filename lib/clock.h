/* clock.h: the time, for deadlines and for records. */
#pragma once

#include <stdint.h>
#include <time.h>

/* Never steps, and goes on while the machine sleeps. */
uint64_t clock_uptime_ms(void);

/* Since 1970, for what must outlast a restart. */
uint64_t clock_wall_ms(void);

struct timestamp {
	char text[sizeof("2006-01-02T15:04:05.000000Z")];
};

/* Now, in RFC 3339 and UTC. The width is fixed, so timestamps sort as text. */
struct timestamp clock_timestamp(void);
struct timestamp clock_format(struct timespec moment);
struct timestamp clock_format_ms(uint64_t wall_ms);
