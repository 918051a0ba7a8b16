/* check.h: the rules of the OCI specification that span several fields. */
#pragma once

#include "spec/facts.h"

/* Above all, nothing meant for a container's namespace may land in the host's. */
int spec_check(const struct spec *spec, const struct host_facts *facts, struct error *err);
