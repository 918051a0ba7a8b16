#!/usr/bin/env bats
# What checkpoint and restore refuse. tests/guest/checkpoint.bats shows them at work.

load ../support/helpers

# In place of CRIU, a program that only records that it was started.
setup() {
	bed_open
	printf '#!/bin/sh\necho "$1" >%s\n' "$BED/criu-ran" >"$BED/bin/criu"
	chmod +x "$BED/bin/criu"
	PATH=$BED/bin:$PATH
}

@test "a confined task is not checkpointed, though the same container is when unconfined" {
	task_start sleep 600
	run -1 fortrun checkpoint --image-path "$BED/image" "$ID"
	assert_contains "without its Landlock rules"
	[[ ! -e $BED/criu-ran && ! -e $BED/image ]]
	task_is running
	task_delete

	unconfined
	task_start
	run -1 fortrun checkpoint --image-path "$BED/image" "$ID"
	assert_equal "$(<"$BED/criu-ran")" swrk
	task_is running
}

@test "nothing is restored under a policy that confines, and a failed restore leaves nothing" {
	bundle_make
	mkdir "$BED/image"
	echo '[]' >"$BED/image/descriptors.json"
	run -1 fortrun restore --detach --bundle "$BUNDLE" --image-path "$BED/image" "$ID"
	assert_contains "without its Landlock rules"
	[[ ! -e $BED/criu-ran ]]

	unconfined
	run -1 fortrun restore --detach --bundle "$BUNDLE" --image-path "$BED/image" "$ID"
	assert_equal "$(<"$BED/criu-ran")" swrk
	assert_no_leftovers
}

@test "a bad flag is named before CRIU is started" {
	unconfined
	task_start sleep 600
	for flag in --manage-cgroups-mode=gentle --empty-ns=pid --page-server=nowhere --parent-path=/a; do
		run -1 fortrun checkpoint --image-path "$BED/image" "$flag" "$ID"
		assert_contains "${flag%=*} must"
	done
	run -1 fortrun restore --bundle "$BUNDLE" --image-path "$WORK" other
	assert_contains "holds no checkpoint"
	[[ ! -e $BED/criu-ran ]]
}

@test "Podman's probes find checkpoint and restore" {
	run -0 fortrun checkpoint --help
	run -1 fortrun restore --lsm-mount-context
	assert_matches 'requires an argument|flag needs an argument'
}
