/* devices.h: have the kernel enforce device rules on the task's group. */
#pragma once

#include "runtime/cgroup/layout.h"

/* Does nothing for a rootless container: its user may not filter devices, and can open only those
 * that file permissions allow anyway. */
int devices_restrict(const struct cgroup *cgroup, const struct spec_device_rules *given,
		     struct error *err);
