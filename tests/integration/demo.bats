#!/usr/bin/env bats
# The demo, and the proof that it is the sandbox that stops its attacker.

load ../support/helpers

@test "the demo goes as told" {
	run -0 "$TOP/scripts/demo" --no-setup
	assert_contains "EAGAIN after 127 children"
	assert_contains "Every attack failed"
}

@test "the demo fails when a runtime without the sandbox runs its task" {
	FORT_PEER=$(command -v runc) run -1 "$TOP/scripts/demo" --no-setup
	assert_matches "WRONG +a socket to the outside +ok"
	assert_matches "WRONG +credentials on its disk +1 found"
	assert_matches "WRONG +credentials in its environment +1 found"
	assert_matches "WRONG +to mount a file system +ok"
	assert_matches "WRONG +to load a BPF program +ok"
	assert_matches "WRONG +to make a user namespace +ok"
	assert_matches "WRONG +to fork without end +ok after 300 children"
}
