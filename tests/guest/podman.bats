#!/usr/bin/env bats
# Rootful Podman on systemd.

load guest

setup_file() {
	load_image
}

teardown() {
	podman_tidy
	bed_close
}

@test "a task in a scope is limited, paused, updated and entered, under AppArmor" {
	podman_start --cgroup-manager systemd --memory 32m "$IMAGE" sleep 600
	scope=$(group_of "$PID" pids)
	assert_matches '/machine.slice/libpod-[0-9a-f]{64}.scope/task$' "$scope"
	assert_matches '^containers-default-.* \(enforce\)$' "$(<"/proc/$PID/attr/current")"
	assert_control "$PID" memory.limit_in_bytes=33554432 memory.max=33554432

	run -0 podman exec --privileged --user 0 sample sh -c \
		'id -u; cat /proc/self/attr/current; probe mount; probe allocate 48; echo "status $?"'
	assert_line 65534
	assert_contains containers-default-
	assert_line "mount: EPERM"
	assert_line "status 137"

	podman pause sample
	assert_control "$PID" freezer.state=FROZEN cgroup.freeze=1
	podman unpause sample
	podman update --memory 64m --cpus 0.5 sample
	assert_control "$PID" memory.limit_in_bytes=67108864 memory.max=67108864
	assert_control "$PID" cpu.cfs_quota_us=50000 'cpu.max=50000 100000'
	run -0 podman stats --no-stream --format '{{.PIDs}} {{.MemUsageBytes}}' sample
	assert_matches '^[23] [1-9][0-9.]*[KM]iB / ' # with the warden, and soon its child

	podman rm --force --time 0 sample
	scope=${scope%/task}
	scope_is_gone "${scope##*/}"
}

@test "on cgroupfs a task is limited too, and its start receipt says what was enforced" {
	run -1 podman --cgroup-manager cgroupfs run --rm --network none --pids-limit 20 "$IMAGE" \
		sh -c 'probe write /etc/new; probe write /tmp/new; exec probe fork 30'
	assert_line "write: EROFS"
	assert_line "write: ok"
	assert_line "fork: EAGAIN after 19 children"
	assert_equal "$(start_receipt)" "$(expected_start_receipt "$(cgroup_version)")"
	assert_receipt '.kind == "limit"'
}
