/* platform.h: the "linux" object of an OCI configuration. */
#pragma once

#include "spec/spec.h"

extern const struct shape spec_linux_shape;
extern const struct choice spec_memory_policy_modes[];
extern const struct choice spec_memory_policy_flags[];

field_reader spec_read_id_mappings; /* struct spec_id_mappings */
