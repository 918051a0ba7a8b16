# review.bash: run fortctl as other people, who are numeric ids and need no account.
# shellcheck disable=SC2034 # the variables are for the tests

OWNER=61001 REVIEWER=61002 SECOND_REVIEWER=61003 STRANGER=61004

# logged_in UID COMMAND...: as root, in a session of that user's, which is what sudo gives.
logged_in() {
	# shellcheck disable=SC2016 # for the inner shell
	sh -c '[ ! -e /proc/self/loginuid ] || echo "$0" >/proc/self/loginuid; exec "$@"' "$@" 3>&-
}

# sudo_fortctl UID ARGUMENT...
sudo_fortctl() {
	logged_in "$1" "$PROGRAMS/fortctl" --config-dir "$CONFIG" "${@:2}"
}

# fortctl_as UID ARGUMENT...: without privileges, so through fortd.
fortctl_as() {
	logged_in "$1" setpriv --reuid "$1" --regid "$1" --clear-groups \
		"$BED/bin/fortctl" --config-dir "$CONFIG" "${@:2}"
}

# fortd_start [WRAPPER...]: sets FORTD_PID. fortctl is copied, since others may not reach the build folder.
# shellcheck disable=SC2120 # the wrapper is optional
fortd_start() {
	install -m 755 "$PROGRAMS/fortctl" "$BED/bin/"
	chmod go+rx "$BED/bin" "$CONFIG"
	chmod go+r "$CONFIG/fortrun.yaml"
	background "$@" "$PROGRAMS/fortd" --config-dir "$CONFIG"
	FORTD_PID=$!
	eventually test -S "$DATA/fortd.sock"
}

# hold_field ID JQ
hold_field() {
	fortctl holds --all --json | jq -r --arg id "$1" "select(.id == \$id) | $2"
}

hold_is() {
	[[ $(hold_field "$1" .state) == "$2" ]]
}

# review_policy [REVIEW_KEYS [SERVICE_KEYS]]: holds POSTs below /echo for the last mock started.
review_policy() {
	policy_use review <<-EOF
		review: {reviewers: ["user:$REVIEWER", "user:$SECOND_REVIEWER", "user:$OWNER"], ${1:-}}
		services:
		  api: {$(mock_service), credential: token, hold: ["POST /echo/**", "POST /silent", "GET /held"], ${2:-}}
	EOF
}

# review_start [REVIEW_KEYS]: a mock, and an idle task of OWNER's. Sets SOCKET.
review_start() {
	mock_start
	credential_bearer token api.example.test first-credential
	review_policy "$@"
	review_task
}

review_task() {
	bundle_annotate fort.owner "$OWNER"
	task_start sleep 600 || return 1
	SOCKET=/proc/$(task_pid)/root/run/fort/broker.sock
}

# send BODY [PATH [CURL_OPTION...]]: prints the whole answer.
send() {
	env -i curl -qsSi --max-time 60 --unix-socket "$SOCKET" --data-binary "$1" "${@:3}" \
		"http://api.example.test${2:-/echo/send}" | tr -d '\r'
}

# hold BODY [PATH [CURL_OPTION...]]: prints the hold's id.
hold() {
	send "$@" | sed -n 's/^Fort-Hold: //p' | grep .
}

# times_received BODY
times_received() {
	{ [[ ! -e $BED/mock.jsonl ]] || mock_requests .body; } | grep -cxF "$1" || true
}
