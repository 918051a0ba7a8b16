/* bus.h: call systemd's manager over D-Bus. libsystemd is loaded by the first bus_open. */
#pragma once

#include <stdint.h>

#include "lib/list.h"

struct bus {
	struct sd_bus *connection;
	const char *job; /* the one that is being waited for */
	char job_result[32];
};

struct unit_property {
	const char *name;
	const char *type; /* "s" takes the text; "b", "t" and "au" (of one item) take the number */
	uint64_t number;
	const char *text;
};

struct unit_properties {
	LIST(struct unit_property);
};

#define auto_bus SCOPED(bus_close)

/* A NULL address is the system bus. */
int bus_open(struct bus *bus, const char *address, struct error *err);
void bus_close(struct bus *bus);

/* The group that the manager itself runs under. */
int bus_get_manager_group(struct bus *bus, struct arena *arena, const char **path,
			  struct error *err);
/* Both wait until the job is done. EEXIST if there is a unit of that name already. */
int bus_start_unit(struct bus *bus, const char *unit, const struct unit_properties *properties,
		   struct error *err);
int bus_stop_unit(struct bus *bus, const char *unit, struct error *err);
int bus_set_properties(struct bus *bus, const char *unit, const struct unit_properties *properties,
		       struct error *err);
