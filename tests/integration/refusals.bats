#!/usr/bin/env bats
# What a caller may not ask for. Each is refused with the flag to drop, and works once it is granted.

load ../support/helpers

# refused FLAG GRANTS PODMAN_OPTION...
refused() {
	run -126 podman_run --rm "${@:3}" "$IMAGE" echo ran
	assert_contains "drop $1"
	assert_contains sandbox.grant
	refute_receipt true
	assert_equal "$(bed_containers)" ""

	policy_use granting <<<"sandbox: {grant: [$2]}"
	run -0 podman_run --rm "${@:3}" "$IMAGE" sh -c 'id -u; probe mount; true'
	assert_output $'65534\nmount: EPERM'
	rm -r "$DATA/receipts"
	confined
}

@test "a task is refused --privileged" {
	refused --privileged privileged --privileged
}

@test "a task is refused an existing PID namespace" {
	refused --pid pid-namespace --pid=host
}

@test "a task is refused the host's IPC namespace, by flag or by path" {
	refused --ipc=host host-ipc --ipc=host
	refused --ipc=host host-ipc --ipc="ns:/proc/$$/ns/ipc"
}

@test "a task is refused a host's device, as a device or as a mount" {
	mknod "$WORK/device" c 1 11
	refused --device devices --device "$WORK/device:/dev/given"
	refused "that -v" devices -v "$WORK/device:/given"
}

@test "a task is refused a mount of a host's socket, also through a link" {
	python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).bind(sys.argv[1])' "$WORK/socket"
	ln -s socket "$WORK/link"
	refused "that -v" host-sockets -v "$WORK/link:/given"
}

@test "a task is refused a mount of /run" {
	refused "that -v" host-run -v /var/run:/given:ro
}

@test "a task is refused a mount that holds fortrun's configuration, data or state, or lies inside them" {
	mkdir -p "$DATA" "$STATE" "$WORK/alias"
	mount --bind "$CONFIG" "$WORK/alias"
	for folder in "$CONFIG/policies" "$DATA" "$STATE" "$WORK/alias"; do
		refused "that -v" fortrun-folders -v "$folder:/given:ro"
	done
	run -126 podman_run --rm -v "$BED:/given" "$IMAGE" true
}

@test "a task is refused a mount that holds a secret of the task's own policy" {
	echo value >"$WORK/token"
	credential_write token <<<"hosts: [api.example.test]
bearer: {file: $WORK/token}"
	run -0 podman_run --rm -v "$WORK:/workspace" "$IMAGE" cat token
	policy_use api <<<'services: {api: {host: api.example.test, credential: token, allow: ["GET /"]}}'
	run -126 podman_run --rm -v "$WORK:/workspace" "$IMAGE" cat token
	assert_contains "$WORK/token"
}

@test "a task is refused passed descriptors, for create and for exec" {
	echo passed >"$WORK/file"
	with_file() { "$RUNTIME" "$@" 3<"$WORK/file"; }

	bundle_command sh -c 'cat <&3'
	run -1 with_file run --preserve-fds 1 --bundle "$BUNDLE" "$ID"
	assert_contains "drop --preserve-fds"
	task_start sleep 600
	run -1 with_file exec --preserve-fds 1 "$ID" true
	assert_contains "drop --preserve-fds"
	task_delete

	policy_use granting <<<'sandbox: {grant: [descriptors]}'
	bundle_command sh -c 'cat <&3'
	run -0 with_file run --preserve-fds 1 --bundle "$BUNDLE" "$ID"
	assert_output passed
}
