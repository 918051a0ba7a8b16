#!/usr/bin/env bats
# The six lifecycle hooks: when, where and as whom they run, and what a failure does.
# shellcheck disable=SC2016 # the hooks expand their own variables

load ../support/helpers

# hook STAGE SCRIPT [JSON]: the script finds $WORK, in the container too, and $STAGE.
hook() {
	local shared=$WORK

	[[ $1 != startContainer ]] || shared=/workspace
	bundle_edit '.hooks[$stage] += [{path: "/bin/sh", args: ["sh", "-c", $script],
		env: ["PATH=/usr/bin:/bin", "WORK=\($work)", "STAGE=\($stage)"]} + $more]' \
		--arg stage "$1" --arg script "$2" --arg work "$shared" --argjson more "${3:-{\}}"
}

hook_everywhere() {
	local stage

	for stage in prestart createRuntime createContainer startContainer poststart poststop; do
		hook "$stage" "$1"
	done
}

logged() {
	paste -sd ' ' "$WORK/log"
}

setup() {
	bed_open
	bundle_bind "$WORK" /workspace
}

check_order_and_state() {
	hook_everywhere 'echo $STAGE >>$WORK/log; cat >$WORK/$STAGE.json'
	hook prestart 'echo second >>$WORK/log'
	bundle_annotate example value
	task_create sleep 600
	assert_equal "$(logged)" "prestart second createRuntime createContainer"
	fortrun start "$ID"
	assert_equal "$(logged)" "prestart second createRuntime createContainer startContainer poststart"
	task_delete
	assert_matches " poststart poststop$" "$(logged)"

	cd "$WORK" || return 1
	run -0 jq -r '[.id, .bundle, .annotations.example] | join(" ")' ./*.json
	assert_equal "$(uniq <<<"$output")" "$ID $BUNDLE value"
	run -0 jq -r .status {startContainer,poststart,poststop}.json
	assert_output $'created\nrunning\nstopped'
	run -0 jq .pid {prestart,createRuntime,poststart}.json
	assert_equal "$(uniq <<<"$output")" "$(task_pid)"
}

@test "a task's hooks run in order, each with the state" {
	check_order_and_state
}

@test "an unconfined container's hooks run in order, each with the state" {
	unconfined
	check_order_and_state
}

@test "createContainer and startContainer run in the container's namespaces, the others in ours" {
	local stage inside

	hook_everywhere 'readlink /proc/self/ns/net >$WORK/$STAGE'
	task_start sleep 600
	inside=$(readlink "/proc/$(task_pid)/ns/net")
	task_delete
	for stage in createContainer startContainer; do
		assert_equal "$(<"$WORK/$stage")" "$inside"
	done
	for stage in prestart createRuntime poststart poststop; do
		assert_equal "$(<"$WORK/$stage")" "$(readlink /proc/self/ns/net)"
	done
}

@test "createContainer sees the mounts, and can write to a root that will be read-only" {
	unconfined
	bundle_edit '.root.readonly = true'
	hook createContainer "test -e $ROOTFS/proc/1 && echo from the hook >$ROOTFS/added"
	run -0 task_run sh -c 'cat /added; probe write /other; true'
	assert_output $'from the hook\nwrite: EROFS'
}

@test "startContainer is as confined as the task" {
	hook startContainer '{ id -u; probe userns; probe write /bin/new; } >$WORK/log; true'
	run -0 task_run true
	assert_equal "$(logged)" "65534 userns: EPERM write: EROFS"

	unconfined
	run -0 task_run true
	assert_equal "$(logged)" "0 userns: ok write: ok"
}

@test "a hook that fails stops the container before its program, says why, and poststop runs" {
	local stage

	hook poststop 'echo poststop >>$WORK/log'
	for stage in prestart createRuntime createContainer startContainer; do
		: >"$WORK/log"
		bundle_edit '.hooks |= {poststop}'
		hook "$stage" 'echo no such GPU >&2; exit 7'
		run ! task_run sh -c 'echo program >>/workspace/log'
		assert_contains "$stage hook /bin/sh: exited with status 7, after writing: no such GPU"
		assert_equal "$(logged)" poststop
		assert_no_leftovers
	done
}

@test "a failed poststop hook is a warning, and the next one runs" {
	hook poststop 'exit 3'
	hook poststop 'echo second >>$WORK/log'
	task_start sleep 600
	run -0 task_delete
	assert_contains "poststop hook /bin/sh: exited with status 3"
	assert_equal "$(logged)" second
	assert_no_leftovers
}

@test "a hook is killed at its timeout" {
	hook createRuntime 'echo $$ >$WORK/log; sleep 600' '{"timeout": 1}'
	run ! task_run true
	assert_contains "killed at its timeout of 1 s"
	process_has_ended "$(logged)"
	assert_no_leftovers
}

@test "hooks may ignore a large state and write a lot, and none of it reaches the task's output" {
	bundle_edit '.annotations.large = "x" * 300000'
	hook_everywhere 'seq 50000; seq 50000 >&2'
	run -0 task_run echo the task
	assert_output "the task"
}

@test "no hook gets a descriptor of the runtime's" {
	hook_everywhere 'exec >>$WORK/log; test -e /bin/probe || PATH='"${PROBE%/*}"'; exec probe descriptors'
	run -0 task_run true
	assert_equal "$(uniq -c "$WORK/log" | xargs)" "6 descriptors: ok 0 1 2"
}

@test "Podman's hooks folder works" {
	mkdir "$BED/hooks"
	jq -n --arg log "$WORK/log" '{version: "1.0.0", when: {always: true}, stages: ["prestart"],
		hook: {path: "/bin/sh", args: ["sh", "-c", "cat >\($log)"]}}' >"$BED/hooks/log.json"
	run -0 podman_run --hooks-dir "$BED/hooks" --cidfile "$BED/id" "$IMAGE" true
	assert_equal "$(jq -r .id "$WORK/log")" "$(<"$BED/id")"
}
