#!/usr/bin/env bats

load ../support/helpers

@test "the takeover demo passes" {
	run "$TOP/scripts/demo" --no-setup 3>&-
	assert_success
	assert_contains "Every attack failed"
}
