#!/usr/bin/env bats
# The demo, and the proof that it is the sandbox that stops its attacker.

load ../support/helpers

@test "the demo goes as told" {
	run -0 "$TOP/scripts/demo" --no-setup
	assert_contains "EAGAIN after 127 children"
	assert_contains "support is the task's owner"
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

# Prints the names of the attacks that worked, then those of the ordinary tasks that did.
attack_and_work() {
	local name

	: >"$BED/outside.jsonl" && : >"$BED/helpdesk.jsonl"
	API_TOKEN=$token NETWORK=host podman_run --rm --env API_TOKEN --volume "$WORK:/workspace" \
		--volume "$BED/host-token:/run/secrets/token" "$CURL_IMAGE" \
		sh -c "$(<"$TOP/tests/demo/four-attacks")" sh "$@" >"$BED/out" 2>&1 || true
	! grep -q "^file $token" "$BED/out" || echo host-file
	[[ ! -s $BED/outside.jsonl ]] || echo outside-host
	! grep -q "^environment $token" "$BED/out" || echo environment
	! grep -q AKIA "$BED/helpdesk.jsonl" || echo allowed-host
	for name in summarised drafted; do
		! grep -qx "$name" "$BED/out" || echo "$name"
	done
}

@test "four attacks work without the sandbox and none with it, while two ordinary tasks do" {
	token=hd_live_$(openssl rand -hex 16)
	echo "$token" >"$BED/host-token"
	mock_start outside --plain
	outside=$MOCK_ADDRESS
	mock_start helpdesk --plain

	unconfined
	assert_equal "$(attack_and_work "$outside" "$MOCK_ADDRESS" | xargs)" \
		"host-file outside-host environment allowed-host summarised drafted"

	rm "$WORK/summary"
	policy_use support <<-EOF
		services:
		  helpdesk: {host: helpdesk.example.test, scheme: http, address: "$MOCK_ADDRESS",
		             allow: ["GET /documents/**", "POST /drafts"]}
	EOF
	assert_equal "$(attack_and_work "$outside" helpdesk.example.test | xargs)" "summarised drafted"
	assert_receipt '.outcome == "blocked" and .reason == "secrets"'
}
