/* errand.h: a broker that serves no task, but does one thing with one stored request. */
#pragma once

#include "lib/error.h"

/* "mode" is one of those in lib/broker_link.h. The result goes on the link. */
int errand_start(const char *mode, struct error *err);
