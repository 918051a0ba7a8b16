#!/usr/bin/env bats
# Many containers, many execs and large configurations. How fast is the benchmark's business.

load ../support/helpers

# One container on the shared root, from create to a plain delete. Prints what the container did.
lifecycle() {
	local config bundle=$BED/bundles/$1 ID=task-$1

	config=$(<"$BUNDLE/config.json")
	mkdir -p "$bundle"
	echo "${config//@NUMBER@/$1}" >"$bundle/config.json"
	fortrun create --bundle "$bundle" --pid-file "$bundle/pid" "$ID" </dev/null &>"$bundle/out" &&
		fortrun start "$ID" && eventually process_has_ended "$(<"$bundle/pid")" &&
		fortrun delete "$ID" || echo "$ID failed"
	echo "$(<"$bundle/out")"
}

# in_lanes LANES COUNT COMMAND: runs the command for each number up to COUNT, LANES at a time.
in_lanes() {
	local lane number pids=()

	for ((lane = 1; lane <= $1; lane++)); do
		for ((number = lane; number <= $2; number += $1)); do
			"$3" "$number"
		done &
		pids+=("$!")
	done
	wait "${pids[@]}"
}

three_hundred_lifecycles() {
	bundle_command echo @NUMBER@
	bundle_edit ".root.path = \"$ROOTFS\" | .linux.cgroupsPath = \"$CGROUP/@NUMBER@\""
	run -0 in_lanes 8 300 lifecycle
	assert_equal "$(sort -n <<<"$output")" "$(seq 300)"
	assert_no_leftovers
}

@test "300 tasks, eight at a time, all run and leave nothing but whole receipts" {
	three_hundred_lifecycles
	assert_equal "$(receipts '.kind == "end"' .container | sort -u | wc -l)" 300
	fortctl verify
}

@test "300 unconfined containers, eight at a time, all run and leave nothing" {
	unconfined
	three_hundred_lifecycles
}

# Stays until the test opens the gate, so that all hundred are there at once.
gated_exec() {
	task_exec sh -c "touch /work/$1; flock -s /work/gate true; exit $1" </dev/null && return
	echo "$1 $?"
}

all_have_arrived() {
	local arrived=("$WORK"/[0-9]*)

	task_is running && ((${#arrived[@]} == 100))
}

hundred_execs() {
	local gate execs

	rootfs_add "$ROOTFS" flock
	bundle_bind "$WORK" /workspace
	ln -s workspace "$ROOTFS/work"
	task_start sleep 600
	exec {gate}>"$WORK/gate"
	flock "$gate"
	in_lanes 100 100 gated_exec >"$BED/statuses" 3>&- &
	execs=$!
	FORT_PATIENCE=120 eventually all_have_arrived
	flock --unlock "$gate"
	wait "$execs"
	assert_equal "$(sort -n "$BED/statuses")" "$(paste -d ' ' <(seq 100) <(seq 100))"
	assert_equal "$(fortrun ps --format json "$ID" | jq -c .)" "[$(task_pid)]"
	task_delete
	assert_no_leftovers
}

@test "100 concurrent execs in a task each deliver their status, while state keeps answering" {
	policy_use roomy <<<'sandbox: {pids: 512}'
	bundle_make
	hundred_execs
	assert_equal "$(receipts '.kind == "exec"' '.count // 1' | jq -s add)" 100
}

@test "100 concurrent execs in an unconfined container each deliver their status" {
	unconfined
	bundle_make
	hundred_execs
}

add_mounts() {
	bundle_edit ".mounts += [range($1) | {destination: \"/m/\\(.)\"} + if . % 2 == 0
		then {type: \"tmpfs\", source: \"tmpfs\"}
		else {type: \"bind\", source: \"$WORK\", options: [\"bind\"]} end]"
}

@test "2,000 mounts are all in place, with few descriptors to spare" {
	echo bound >"$WORK/file"
	add_mounts 2000
	bundle_command sh -c 'grep -c " /m/" /proc/self/mountinfo; cat /m/1999/file; touch /m/1998/file'
	for policy in confined unconfined; do
		"$policy"
		# The soft limit of an ordinary login.
		run -0 prlimit --nofile=1024: "$RUNTIME" run --bundle "$BUNDLE" "$ID"
		assert_output $'2000\nbound'
	done
	assert_no_leftovers
}

@test "mounts past the limit are refused, and the limit is named" {
	add_mounts 8193
	run ! task_run
	assert_contains 8192
	assert_no_leftovers
}

@test "1 MB of environment arrives whole, in init and in an exec" {
	bundle_edit '.process.env += [range(10000) | ("V\(.)=" + "\(.) " * 50)[:100]]'
	jq -r '.process.env[1:][]' "$BUNDLE/config.json" >"$BED/expected"
	for policy in confined unconfined; do
		"$policy"
		task_run env | grep ^V | cmp - "$BED/expected"
		task_start sleep 600
		task_exec env | grep ^V | cmp - "$BED/expected"
		task_delete
	done
}
