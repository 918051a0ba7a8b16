# assert.bash: assertions that say what they saw. Most look at the result of bats's "run".
# shellcheck disable=SC2154 # run sets status and output

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

assert_status() {
	((status == $1)) || fail "expected status $1, got $status" "$output" "${stderr:-}"
}

assert_success() {
	assert_status 0
}

assert_failure() {
	((status != 0)) || fail "expected a failure" "$output"
}

assert_output() {
	assert_equal "$output" "$1"
}

# assert_contains PART [TEXT]
assert_contains() {
	[[ ${2-$output} == *"$1"* ]] || fail "expected to find: $1" "in: ${2-$output}"
}

refute_contains() {
	[[ ${2-$output} != *"$1"* ]] || fail "did not expect: $1" "in: ${2-$output}"
}

# assert_matches REGEX [TEXT]
assert_matches() {
	[[ ${2-$output} =~ $1 ]] || fail "expected to match: $1" "in: ${2-$output}"
}

assert_line() {
	[[ $'\n'$output$'\n' == *$'\n'"$1"$'\n'* ]] || fail "expected the line: $1" "in: $output"
}

has_no_leftovers() {
	[[ -z $(leftovers) ]]
}

# A process that was just killed takes a moment to go.
assert_no_leftovers() {
	FORT_PATIENCE=${FORT_PATIENCE:-10} eventually has_no_leftovers || fail "$(leftovers)"
}
