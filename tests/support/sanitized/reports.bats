#!/usr/bin/env bats
# An empty file of reports means something only if a report would have got there.

load ../helpers

@test "a fault in a confined, sanitized broker is reported" {
	task_start sleep 600
	task_exec probe http GET fort /
	for pid in $(bed_cgroups | sed 's|$|/cgroup.procs|' | xargs sort -u); do
		[[ $(readlink "/proc/$pid/exe") != "$PROGRAMS/sanitized-broker" ]] || kill -SEGV "$pid"
	done
	eventually grep -q "AddressSanitizer" "$PROGRAMS/reports"
}
