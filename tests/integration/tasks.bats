#!/usr/bin/env bats
# fortctl beside running tasks.

load ../support/helpers

state() {
	fortctl tasks --json | jq -r '.reason // .state' | xargs
}

@test "a running task is listed, verifies, and is sealed without ending" {
	task_start sh -c 'probe mount; sleep 600'
	assert_receipt '.kind == "syscall"'
	assert_equal "$(state)" running
	run -0 fortctl verify
	assert_contains "(1 running)"
	assert_receipt '.kind == "seal" and .seq > 2'
}

@test "stop ends the task that it names, waits for it, and can be repeated" {
	task_start sh -c 'trap "exit 7" TERM; echo ready; sleep 600 & wait'
	local pid
	pid=$(task_pid)
	is_ready() { [[ $(task_output) == ready ]]; }
	eventually is_ready
	run -0 fortctl stop "$ID" --json
	assert_equal "$(jq -r '"\(.state) \(.reason)"' <<<"$output")" "ended stopped"
	process_has_ended "$pid"
	run -0 fortctl stop "$ID"
	run -0 fortctl verify
	run -1 fortctl stop no-such-task
}

@test "a task whose warden was killed is abandoned until it is removed" {
	is_abandoned() { [[ $(state) == abandoned ]]; }
	task_start sleep 600
	local inode
	inode=$(stat -c %i "$DATA"/receipts/????????????????.jsonl)
	kill -KILL "$(lslocks --noheadings --output PID,INODE,TYPE |
		awk -v inode="$inode" '$2 == inode && $3 == "POSIX" { print $1 }')"
	eventually is_abandoned
	run -0 fortctl verify
	assert_contains "its warden died"
	task_delete
	assert_equal "$(state)" warden-died
	run -0 fortctl verify
	refute_contains abandoned
}

@test "receipts -f shows each receipt once, from before the first task" {
	background "$PROGRAMS/fortctl" --config-dir "$CONFIG" receipts -f --json >"$BED/followed"
	is_caught_up() { fortctl receipts --json | cmp -s - "$BED/followed"; }
	run -1 task_run probe mount
	eventually is_caught_up
	run -1 task_run probe bpf
	eventually is_caught_up
	assert_equal "$(jq -r 'select(.kind == "syscall") | .target' "$BED/followed" | xargs)" "mount bpf"
}

@test "why explains a refused system call and a limit" {
	bundle_annotate fort.pids 8
	run task_run sh -c 'probe mount; probe fork'
	run -0 fortctl why "$(fortctl receipts --json --kind syscall | jq -r .id)"
	assert_contains "unconfined: true"
	run -0 fortctl why "$(fortctl receipts --json --kind limit | jq -r .id | head -n 1)"
	assert_contains "fort.pids"
}
