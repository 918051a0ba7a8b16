#!/usr/bin/env bats
# The test helpers themselves: other tests are only as good as what these report.

load ../support/helpers

@test "the probe reports an action that works and one that is refused" {
	unconfined
	run -1 task_run probe mount
	assert_output "mount: EPERM"
	bundle_capabilities CAP_SYS_ADMIN
	run -0 task_run probe mount
	assert_output "mount: ok"
}

@test "leftovers names what a container holds until it is deleted" {
	unconfined
	task_create sleep 600
	run -0 leftovers
	assert_line "state $ID"
	assert_matches "cgroup /sys/fs/cgroup[a-z/]*$CGROUP/$ID"
	task_delete
	assert_no_leftovers
}

@test "closing a bed leaves no process, mount, cgroup or file" {
	local pid

	unconfined
	podman_run --detach --name sleeper "$IMAGE" sleep 600
	pid=$(podman inspect --format '{{.State.Pid}}' sleeper)
	mock_start
	bed_close
	process_has_ended "$pid"
	process_has_ended "$MOCK_PID"
	assert_equal "$(bed_mounts)$(bed_cgroups)" ""
	[ ! -e "$BED" ]
}

@test "an image can carry annotations on its manifest" {
	rootfs_copy busybox "$BED/root"
	image_make localhost/marked:test "$BED/root" org.example.mark=a=b
	run -0 podman image inspect --format '{{index .Annotations "org.example.mark"}}' marked:test
	assert_output a=b
}

@test "the mock service records what curl in the test image sends it over TLS" {
	unconfined
	mock_start
	NETWORK=host run -0 podman_run --rm --volume "$MOCK_CA:/ca.pem:ro" "$CURL_IMAGE" \
		curl -sS --noproxy '*' --cacert /ca.pem --connect-to "::$MOCK_ADDRESS" \
		-H 'Transfer-Encoding: chunked' -d hello 'https://api.example.test/drafts?a=1'
	assert_output "served POST /drafts"
	run -0 mock_requests '"\(.headers.host) \(.target) \(.body)"'
	assert_output "api.example.test /drafts?a=1 hello"
}
