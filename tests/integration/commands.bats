#!/usr/bin/env bats
# The runtime's commands, and the words and flags that callers depend on.

load ../support/helpers

@test "a container goes through created, running, paused and stopped" {
	bundle_annotate note 'a "quoted" text'
	task_create sh -c 'echo started; exec sleep 600'
	assert_equal "$(fortrun state "$ID" | jq -r '[.id, .status, .pid, .bundle, .annotations.note] | join("|")')" \
		"$ID|created|$(task_pid)|$BUNDLE|a \"quoted\" text"
	assert_equal "$(wc -l <"$BED/$ID.pid") $(task_output)" "0 "
	fortrun start "$ID"
	task_is running
	eventually grep -q started "$BED/$ID.out"
	fortrun pause "$ID"
	task_is paused
	run -1 task_exec true
	assert_contains "is paused"
	fortrun resume "$ID"
	task_is running
	fortrun pause "$ID"
	fortrun kill "$ID" KILL
	task_wait
	fortrun delete "$ID"
	assert_no_leftovers
}

@test "a command in the wrong state fails, in the words that callers look for" {
	for command in state start kill delete pause; do
		run -1 fortrun "$command" absent
		assert_contains "does not exist"
	done
	run -0 fortrun delete --force absent
	task_start sleep 600
	run -1 fortrun create --bundle "$BUNDLE" "$ID"
	assert_contains "already exists"
	run -1 fortrun start "$ID"
	run -1 fortrun resume "$ID"
	run -1 fortrun delete "$ID"
	assert_contains "--force"
	task_is running
	fortrun kill "$ID" 9
	task_wait
	run -1 fortrun kill "$ID" 9
	assert_contains "container not running"
	run -1 task_exec true
	assert_contains "container not running"
	run -0 fortrun kill --all "$ID" 9
}

@test "kill takes numbers and names, and --all reaches every process" {
	task_start sh -c 'for s in 10 15 36; do trap "echo got $s" $s; done
		(trap "echo child" USR2; echo ready; while :; do sleep 0.05; done) 2>&- & while :; do wait; done'
	eventually grep -q ready "$BED/$ID.out"
	for pair in SIGUSR1=10 =15 RTMIN+2=36; do
		name=${pair%=*}
		fortrun kill "$ID" ${name:+"$name"}
		eventually grep -q "got ${pair#*=}" "$BED/$ID.out"
	done
	fortrun kill --all "$ID" usr2
	eventually grep -q child "$BED/$ID.out"
	run -1 fortrun kill "$ID" NOTHING
	assert_contains "is not a signal"
}

@test "run and exec give the process's status and streams, and pass signals on" {
	run -42 task_run sh -c 'exit 42'
	run -0 task_run cat <<<piped
	assert_output piped
	assert_no_leftovers

	task_start sleep 600
	run -137 task_exec sh -c 'kill -9 $$'
	run -0 fortrun exec --cwd /tmp -e A=1 -e A=2 --user 5:6 -g 7 "$ID" -- sh -c 'echo $PWD $A $(id -u) $(id -G)'
	assert_output "/tmp 2 5 6 7"
	background "$RUNTIME" exec "$ID" sh -c 'trap "echo got; exit" TERM; echo ready; sleep 600 & wait' >"$BED/out"
	eventually grep -q ready "$BED/out"
	kill -TERM $!
	eventually grep -q got "$BED/out"
}

@test "run --detach returns once it has started, and --keep leaves the state" {
	bundle_command true
	fortrun run --keep --bundle "$BUNDLE" "$ID"
	task_is stopped
	task_delete
	bundle_command sleep 600
	fortrun run --detach --bundle "$BUNDLE" "$ID" </dev/null &>/dev/null
	task_is running
}

@test "a terminal works in the foreground, with its size" {
	bundle_edit '.process.terminal = true | .process.consoleSize = {height: 24, width: 99}'
	run -3 task_run sh -c 'read -r line; echo "got $line"; stty size; tty; test /dev/console -ef /dev/pts/0 && exit 3' <<<typed
	assert_contains $'got typed\r\n24 99\r\n/dev/pts/0'
	run -1 task_create true
	assert_contains "needs --console-socket"
}

@test "Podman gets terminals, exit codes, stop, pause, top and --init" {
	run -5 podman_run --rm -t "$IMAGE" sh -c 'tty; exit 5'
	assert_contains /dev/pts/0
	podman_run -d --name box --init --read-only "$IMAGE" sleep 600
	run -6 podman exec -t box sh -c 'tty; touch /run/file /var/tmp/file && exit 6'
	assert_contains /dev/pts/0
	podman pause box
	podman unpause box
	run -0 podman top box
	assert_contains "sleep 600"
	podman stop box
	assert_equal "$(podman inspect -f '{{.State.ExitCode}}' box)" 143
	podman start box
	run -0 podman exec box true
}

@test "an error is one line on stderr and one JSON object in the log" {
	bundle_edit '.process.args = ["absent"] | .process.capabilities.bounding += ["CAP_NEW"]'
	unconfined
	run -1 fortrun --log "$BED/log" --log-format=json create --bundle "$BUNDLE" "$ID"
	assert_equal "${#lines[@]}" 1
	assert_contains "executable file not found in"
	run -0 jq -rs 'length, .[0].level, (.[0].time | test("^20.*Z$"))' "$BED/log"
	assert_equal "${lines[*]}" "1 error true"

	bundle_command true
	run -0 fortrun --log "$BED/log" --log-format json run --bundle "$BUNDLE" "$ID"
	assert_output ""
	assert_contains CAP_NEW "$(jq -r 'select(.level == "warning").msg' "$BED/log")"
}

@test "list and ps show containers and their processes, and nothing of the warden" {
	assert_equal "$(fortrun list --format json)" "[]"
	bundle_edit '.process.args = ["sh", "-c", "sleep 600 & echo ready; wait", "\u001b[2J"]'
	task_start
	eventually grep -q ready "$BED/$ID.out"
	assert_equal "$(fortrun list -q)" "$ID"
	assert_equal "$(fortrun list --format=json | jq -r '.[].status')" running
	assert_matches "$ID +$(task_pid) +running" "$(fortrun list)"
	assert_equal "$(fortrun ps --format json "$ID" | jq -c '[length, any(. == $pid)]' --argjson pid "$(task_pid)")" "[2,true]"
	run -0 fortrun ps "$ID"
	assert_contains '\x1b[2J'
}

@test "update changes limits, but not past a task's ceilings" {
	policy_use small <<<'sandbox: {pids: 10, memory: 64Mi, ceilings: {pids: 40, memory: 128Mi}}'
	task_start sleep 600
	limits() { fortrun events --stats "$ID" | jq -r '.data | "\(.pids.limit) \(.memory.usage.limit / 1048576)"'; }
	fortrun update --pids-limit 20 "$ID"
	assert_equal "$(limits)" "20 64"
	fortrun update --resources=- "$ID" <<<'{"pids": {"limit": -1}, "memory": {"limit": 999999999}}'
	assert_equal "$(limits)" "40 128"
	assert_receipt '.reason == "updated" and .limits.pids == 40'
	task_delete

	unconfined
	task_start sleep 600
	fortrun update --pids-limit 500 --memory 256m "$ID"
	assert_equal "$(limits)" "500 256"
}

@test "events reports statistics and an OOM kill, and ends with the container" {
	bundle_annotate fort.memory 32Mi
	task_start sleep 600
	background "$RUNTIME" events --interval 50ms "$ID" >"$BED/events"
	events=$!
	eventually grep -q '"stats"' "$BED/events"
	run -137 task_exec probe allocate 100
	eventually grep -q '"oom"' "$BED/events"
	fortrun kill "$ID" KILL
	wait "$events"
}

@test "explain says what would change and why, and changes nothing" {
	bundle_edit '.process.env += ["API_TOKEN=hidden-value"]'
	bundle_bind "$WORK" /data
	run -0 fortrun explain --bundle "$BUNDLE"
	assert_matches "user +uid 0 becomes 65534 \(a task is never root\)"
	assert_contains "/data is read-only"
	assert_contains API_TOKEN
	refute_contains hidden-value
	assert_no_leftovers
	refute_receipt true

	task_run true
	assert_equal "$(fortrun explain --json "$BUNDLE" | jq -c .changes)" "$(receipts '.kind == "start"' .changes)"
}

@test "spec writes a configuration that runs, and does not overwrite one" {
	bundle_make
	run -1 fortrun spec --bundle "$BUNDLE"
	rm "$BUNDLE/config.json"
	fortrun spec --bundle "$BUNDLE"
	bundle_edit '.linux.cgroupsPath = $path' --arg path "$CGROUP/$ID"
	run -0 task_run hostname </dev/null
	assert_contains fortrun
}

@test "a user without privileges runs an unconfined container from spec --rootless" {
	unconfined
	rootfs_copy busybox "$WORK/rootfs"
	cp "$BUILD/fortrun" "$WORK/"
	cp -r "$CONFIG" "$WORK/config"
	chown -R 65534:65534 "$WORK"
	as_nobody() {
		setpriv --reuid 65534 --regid 65534 --clear-groups "$WORK/fortrun" --root "$WORK/state" \
			--config-dir "$WORK/config" --policy unconfined "$@"
	}
	as_nobody spec --rootless --bundle "$WORK"
	BUNDLE=$WORK bundle_edit '.process.terminal = false | .process.args = ["sleep", "600"]'
	as_nobody run --detach --bundle "$WORK" mine </dev/null &>"$BED/out" || fail "$(<"$BED/out")"
	run as_nobody exec mine sh -c 'id -u; hostname; xargs </proc/self/uid_map'
	as_nobody delete --force mine
	assert_output $'0\nfortrun\n0 65534 1'
}

@test "features and --version have the form that containerd, CRI-O and Docker read" {
	run -0 fortrun --version
	assert_matches "^fortrun version [0-9]" "${lines[0]}"
	assert_equal "$(grep -c version <<<"$output")" 1
	fortrun features | jq -e '.ociVersionMin == "1.0.0" and (.mountOptions | index("rro")) and
		(.linux.namespaces | index("user") and index("time")) and .linux.mountExtensions.idmap.enabled and
		(.linux.seccomp.actions | index("SCMP_ACT_NOTIFY")) and (.hooks | length) == 6'
}

@test "flags are taken in both spellings, repeated, and named when wrong" {
	bundle_make
	run -0 fortrun --debug --rootless=false --log-level debug run --bundle=/nowhere -b "$BUNDLE" \
		--no-new-keyring --no-new-keyring --no-pivot=false "$ID"
	run -1 fortrun run --bundel "$BUNDLE" "$ID"
	assert_contains "the nearest is --bundle"
	run -1 fortrun run --bundle
	assert_contains "requires an argument"
	run -0 fortrun exec --help
	assert_contains --process
}

@test "systemd's sockets are passed on, and READY=1 is relayed" {
	policy_use service <<<'sandbox: {grant: [descriptors]}'
	bundle_command sh -c 'echo "$LISTEN_FDS $LISTEN_PID $LISTEN_FDNAMES $(cat <&3)"; probe datagram "$NOTIFY_SOCKET" 0 READY=1'
	run -0 python3 - "$BED/notify" "$RUNTIME" run --bundle "$BUNDLE" "$ID" <<-'EOF'
		import socket, subprocess, sys
		systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
		systemd.bind(sys.argv[1])
		systemd.settimeout(30)
		script = 'export NOTIFY_SOCKET=$0 LISTEN_PID=$$ LISTEN_FDS=1 LISTEN_FDNAMES=web; exec "$@" 3<<<passed'
		subprocess.run(["bash", "-c", script, *sys.argv[1:]], check=True)
		print(systemd.recv(99).decode())
	EOF
	assert_line "1 1 web passed"
	assert_matches $'READY=1\nMAINPID=[0-9]+$'
}

@test "--pidfd-socket gets a descriptor of the process" {
	bundle_command sleep 600
	run -0 python3 - "$BED/socket" "$RUNTIME" create --bundle "$BUNDLE" --pidfd-socket "$BED/socket" "$ID" <<-'EOF'
		import socket, subprocess, sys
		server = socket.socket(socket.AF_UNIX)
		server.bind(sys.argv[1])
		server.listen()
		subprocess.run(sys.argv[2:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
		fd = socket.recv_fds(server.accept()[0], 99, 1)[1][0]
		print(open(f"/proc/self/fdinfo/{fd}").read())
	EOF
	assert_line $'Pid:\t'"$(fortrun state "$ID" | jq .pid)"
}
