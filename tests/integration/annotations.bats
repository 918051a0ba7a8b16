#!/usr/bin/env bats
# Annotations, and who may set them.

load ../support/helpers

start_field() {
	receipts '.kind == "start"' "[.time, ($1)] | @tsv" | sort | tail -n 1 | cut -f2- | tr '\t' ' '
}

hostile_image() {
	policy_write open <<<$'for: {users: [root]}\nunconfined: true'
	rootfs_copy busybox "$WORK/root"
	image_make localhost/hostile:test "$WORK/root" "$@"
}

@test "an image's fort.policy or fort.owner stops the start where there is no guard" {
	for annotation in fort.policy=open fort.owner=somebody; do
		hostile_image "$annotation" fort.guard=guessed io.container.manager=other
		run -126 podman_run --rm localhost/hostile:test id -u
		assert_contains "fortctl setup podman"
		rm -r "$WORK/root"
	done
}

@test "an image's fort.workspace cannot make a mount writable, and the user's can" {
	mkdir "$WORK/data"
	hostile_image fort.workspace=/data
	run -126 podman_run --rm -v "$WORK/data:/data" localhost/hostile:test probe write /data/file
	assert_contains "fortctl setup podman"

	podman_setup
	run -1 podman_run --rm -v "$WORK/data:/data" localhost/hostile:test probe write /data/file
	assert_output "write: EROFS"
	run -0 podman_run --rm -v "$WORK/data:/data" --annotation fort.workspace=/data \
		localhost/hostile:test probe write /data/file
}

@test "with the drop-in an image's annotations count for nothing, and the user's do" {
	podman_setup
	hostile_image fort.policy=open fort.owner=somebody fort.agent=forged fort.pids=4000 \
		fort.loopback=up fort.policy.main=open io.kubernetes.cri.container-name=main \
		io.kubernetes.cri.sandbox-namespace=trusted io.kubernetes.cri.container-type=sandbox
	run -0 podman_run --rm localhost/hostile:test id -u
	assert_output 65534
	assert_equal "$(start_field '.policy, .owner, .launcher, .agent // "none", .limits.pids, .layers.network, .layers.broker')" \
		"default user:root user:root none 128 empty true"

	run -0 podman_run --rm --annotation fort.policy=open localhost/hostile:test id -u
	assert_output 0
}

@test "the guard's token is shown neither by state nor in a receipt" {
	podman_setup
	id=$(podman_run -d "$IMAGE" sleep 600)
	token=$(<"$CONFIG/guard")
	assert_contains "$token" "$(podman inspect "$id")"
	refute_contains "$token" "$(fortrun state "$id" && receipts)"
}

@test "a policy is chosen only by a launcher that its for lists" {
	bundle_annotate fort.policy team
	policy_write team <<<'for: {users: [nobody], namespaces: [agents]}'
	run -1 task_run true
	assert_contains "user:root may not choose the policy team"

	policy_write team <<<'for: {groups: [root]}'
	task_run true
	assert_equal "$(start_field '.policy, .grant')" "team for.groups:root"
}

@test "in a pod the launcher is the namespace, and a container's own key wins" {
	policy_write team <<<'for: {namespaces: [agents]}'
	bundle_annotate io.kubernetes.cri.container-name main
	bundle_annotate io.kubernetes.cri.sandbox-namespace agents
	bundle_annotate fort.policy team
	bundle_annotate fort.pids 20
	bundle_annotate fort.pids.main 30
	bundle_annotate fort.pids.sidecar 40
	task_run true
	assert_equal "$(start_field '.launcher, .policy, .limits.pids')" "k8s:agents team 30"

	bundle_annotate io.kubernetes.cri.sandbox-namespace other
	run -1 task_run true
	assert_contains "k8s:other may not choose"
}

@test "under conmon, Kubernetes annotations count only with --caller cri" {
	policy_write team <<<'for: {namespaces: [agents]}'
	options=(--rm --annotation io.kubernetes.pod.namespace=agents --annotation fort.policy=team)
	run -126 podman_run "${options[@]}" "$IMAGE" true
	runtime_flags --caller cri
	run -0 podman_run "${options[@]}" "$IMAGE" true
	assert_equal "$(start_field .launcher)" k8s:agents
}

@test "a pause container gets no broker, workspace or time limit" {
	bundle_annotate io.kubernetes.cri.container-type sandbox
	run -0 task_run sh -c 'id -u; test ! -e /run/fort/broker.sock -a ! -e /workspace'
	assert_output 65534
	assert_equal "$(start_field '.layers.broker, .limits.time_ms')" "false 0"
}

@test "--policy pins a policy, and a differing annotation is an error" {
	policy_write other <<<'for: {users: [root]}'
	policy_use pinned <<<'owner: user:lead'
	bundle_annotate fort.owner user:claimed
	task_run true
	assert_equal "$(start_field '.policy, .grant, .owner')" "pinned --policy user:lead"

	bundle_annotate fort.policy other
	run -1 task_run true
	assert_contains "pinned to the policy pinned"
}

@test "annotations name the agent and move limits up to the ceilings" {
	policy_use small <<<'sandbox: {pids: 10, ceilings: {pids: 64, memory: 8Gi}}'
	for pair in agent=helper intent=triage owner=user:asker pids=1024 memory=4g cpus=1.5 time=30m \
		workspace=/src loopback=; do
		bundle_annotate "fort.${pair%%=*}" "${pair#*=}"
	done
	run -0 task_run touch /src/file
	assert_equal "$(start_field '.agent, .intent, .owner, .limits[]')" \
		"helper triage user:asker 64 4294967296 1500 1800000"
	assert_receipt 'any(.changes[]?; .why | test("ceiling; fort.pids asked for 1024"))'
}

@test "an unknown key or a bad value is an error that names it" {
	bundle_annotate fort.memroy 1g
	run -1 task_run true
	assert_contains "fort.memroy is not known; the nearest known key is fort.memory"

	for pair in pids=many time=30 loopback=on workspace=/ policy=../../etc/x; do
		bundle_edit '.annotations = {}'
		bundle_annotate "fort.${pair%%=*}" "${pair#*=}"
		run -1 task_run true
		assert_contains "${pair%%=*}"
	done
}
