#!/usr/bin/env bats
# A config.json that is wrong is refused by name, and a failed create leaves nothing behind.

load ../support/helpers

# fails_with TEXT: and leaves no process, mount, cgroup, state, pid file or receipt.
fails_with() {
	run -1 task_create
	assert_contains "$1"
	assert_no_leftovers
	[[ ! -e $BED/$ID.pid && -z $(compgen -G "$DATA/receipts/????????????????.jsonl") ]]
}

@test "a uid in quotes is an error, never root" {
	bundle_edit '.process.user.uid = "65534"'
	fails_with "process.user.uid: must be a number, not a string"
}

@test "a repeated key, excessive depth and broken JSON are errors" {
	bundle_make
	good=$(<"$BUNDLE/config.json")
	echo "${good/\"uid\": 0/\"uid\": 5, \"uid\": 0}" >"$BUNDLE/config.json"
	fails_with "process.user.uid: this key is repeated"
	printf '{"x": %s' "$(printf '[%.0s' {1..100000})" >"$BUNDLE/config.json"
	fails_with "deeper than the limit of 64"
	echo "${good%\}*}" >"$BUNDLE/config.json"
	fails_with "not valid JSON"
	truncate -s 1G "$BUNDLE/config.json"
	fails_with "larger than the limit"
}

@test "a file with a byte order mark, CRLF and unknown keys means the same" {
	bundle_edit '.later = {a: [1]} | .process.later = 1 | .process.args = ["hostname"]'
	sed -i -e '1s/^/\xef\xbb\xbf/' -e 's/$/\r/' "$BUNDLE/config.json"
	run -0 task_run
	assert_output task
}

@test "a create that fails at any stage leaves nothing behind" {
	bundle_make
	good=$(<"$BUNDLE/config.json")
	while IFS='|' read -r message edit; do
		echo "$good" >"$BUNDLE/config.json"
		bundle_edit "$edit"
		fails_with "$message"
	done <<-'EOF'
		root: open|.root.path = "absent"
		mount /data: open /absent|.mounts += [{type: "bind", source: "/absent", destination: "/data"}]
		cpuset|.linux.resources.cpu.cpus = "9999"
		open the uts namespace|.linux.namespaces[3].path = "/absent"
		Unknown parameter|.mounts += [{type: "tmpfs", destination: "/data", options: ["nonsense=1"]}]
		sysctl net.absent|.linux.sysctl = {"net.absent": "1"}
		prestart|.hooks.prestart = [{path: "/bin/false"}]
		executable file not found|.process.args = ["absent"]
	EOF
	echo "$good" >"$BUNDLE/config.json"
	run -1 fortrun create --bundle "$BUNDLE" --pid-file "$BED/absent/pid" "$ID"
	assert_no_leftovers
	refute_receipt true
	run -0 task_run true
}
