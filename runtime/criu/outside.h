/* outside.h: what a container has of the world outside it.
 *
 * Bind mounts, joined namespaces and standard streams are not saved. A checkpoint gives each a
 * key, and a restore says what stands for that key now. */
#pragma once

#include "runtime/criu/request.h"

/* The spec's bind mounts need absolute sources only for a restore. */
int outside_name(struct request *request, const struct spec *spec,
		 const struct container *container, struct error *err);
int outside_supply(struct request *request, const struct spec *spec,
		   const struct container *container, struct error *err);
