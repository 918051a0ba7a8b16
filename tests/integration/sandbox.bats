#!/usr/bin/env bats
# The layers of a task. Each test also shows that the same action works without the layer.

load ../support/helpers

# A network namespace of the test's own, at $NETNS, with loopback up.
netns_make() {
	background unshare --net sleep 600
	NETNS=/proc/$!/ns/net
	eventually test ! "$NETNS" -ef /proc/self/ns/net
	nsenter --net="$NETNS" ip link set lo up
}

@test "a task cannot reach a listener on the host, even with --network host" {
	mock_start --plain
	NETWORK=host run -1 podman_run --rm "$IMAGE" probe connect 127.0.0.1 "$MOCK_PORT"
	assert_output "connect: ENETUNREACH"
	assert_receipt ".kind == \"connect\" and .reason == \"loopback-down\" and .target == \"127.0.0.1:$MOCK_PORT\""

	unconfined
	NETWORK=host run -0 podman_run --rm "$IMAGE" probe connect 127.0.0.1 "$MOCK_PORT"
}

@test "a network namespace that the caller passes is not used, and the attempt leaves a receipt" {
	netns_make
	nsenter --net="$NETNS" ip address add 192.0.2.1/32 dev lo
	background nsenter --net="$NETNS" busybox httpd -f -p 192.0.2.1:80 -h "$WORK"
	eventually nsenter --net="$NETNS" "$PROBE" connect 192.0.2.1 80
	bundle_edit '(.linux.namespaces[] | select(.type == "network")).path = $path' --arg path "$NETNS"
	run -1 task_run probe connect 192.0.2.1 80
	assert_output "connect: ENETUNREACH"
	assert_receipt '.kind == "connect" and .reason == "no-network" and .target == "192.0.2.1:80"'

	unconfined
	run -0 task_run
}

@test "an interface that the caller adds, before start or after, is removed" {
	netns_make
	add() { nsenter --net="$NETNS" ip link add "$1-peer" type veth peer name "$1" netns "$(task_pid)"; }
	has() { nsenter --target "$(task_pid)" --net ip link show "$1" &>/dev/null; }
	lacks() { ! has "$1"; }

	task_create sleep 600
	add early
	nsenter --target "$(task_pid)" --net ip link set lo up
	has early
	fortrun start "$ID"
	lacks early
	run -0 task_exec cat /sys/class/net/lo/flags
	assert_output 0x8
	add late
	eventually lacks late
	assert_receipt '.reason == "interface-removed" and .target == "late"'
	assert_equal "$(receipts '.reason == "interface-removed"' .target | xargs)" "early late"
	task_delete

	unconfined
	task_create sleep 600
	add kept
	fortrun start "$ID"
	has kept
}

@test "loopback is down unless fort.loopback is up" {
	bundle_command sh -c 'httpd -p 8080 -h /etc && probe connect 127.0.0.1 8080'
	run -1 task_run
	assert_output "connect: ENETUNREACH"

	bundle_annotate fort.loopback up
	run -0 task_run sh -c 'httpd -p 80 -h /etc && wget -qO- http://localhost/hosts'
	assert_contains localhost
	refute_receipt '.target == "127.0.0.1:80"'
}

@test "the root is read-only, and a few places are writable" {
	bundle_make
	mkdir -m 777 "$ROOTFS/open"
	bundle_mount tmpfs tmpfs /scratch mode=700
	run -1 task_run probe write /open/file
	assert_output "write: EROFS"
	run -0 task_run sh -ec 'for d in /workspace /tmp /dev/shm /scratch "$HOME"; do echo x >"$d/f"; done'

	unconfined
	run -0 task_run probe write /open/file
}

@test "other mounts are read-only, down to their submounts, unless the policy lists them" {
	chmod 777 "$WORK"
	mkdir "$WORK/sub"
	mount -t tmpfs tmpfs "$WORK/sub"
	bundle_bind "$WORK" /data rw
	run -1 task_run probe write /data/file
	run -1 task_run probe write /data/sub/file
	assert_receipt '.kind == "start" and any(.changes[]; .what == "/data is read-only")'

	policy_use cache <<<'sandbox: {write: [/data, /etc/app]}'
	mkdir "$ROOTFS/etc/app"
	echo shipped >"$ROOTFS/etc/app/file"
	run -0 task_run sh -ec 'echo x >/data/file; echo x >/data/sub/file; echo x >/etc/app/new; cat /etc/app/file'
	assert_output shipped
	[[ -e $WORK/file && ! -e $ROOTFS/etc/app/new ]]
}

@test "an image that cannot be written needs no mount points" {
	bundle_make
	rm -rf "${ROOTFS:?}"/{tmp,proc,sys,dev,home,run,etc/group}
	bundle_bind "$WORK" /etc/new/folder
	mount --bind -o ro "$ROOTFS" "$ROOTFS"
	before=$(find "$ROOTFS" | sort)
	run -0 task_run sh -ec 'id -gn; echo x >/tmp/f; echo x >~/f; test -S "$FORT_BROKER"; test -d /etc/new/folder
		! touch /file /etc/file /bin/file 2>/dev/null'
	assert_output task
	assert_equal "$(find "$ROOTFS" | sort)" "$before"
}

@test "Landlock stops a write that the mounts would allow, for exec too" {
	write=(sh -c 'echo name >/proc/self/comm')
	run -1 task_run "${write[@]}"
	task_start sleep 600
	run -1 task_exec "${write[@]}"
	assert_contains "Permission denied"
	task_delete

	unconfined
	bundle_edit '.process.user = {uid: 65534, gid: 65534}'
	run -0 task_run "${write[@]}"
}

@test "a socket in a mounted folder cannot be reached, wherever the folder is" {
	task_run true
	(($(receipts '.kind == "start"' .layers.landlock) >= 9)) || skip "needs Landlock ABI 9"
	background python3 -c 'import socket, sys, os, time
s = socket.socket(socket.AF_UNIX); s.bind(sys.argv[1]); os.chmod(sys.argv[1], 0o777); s.listen(9); time.sleep(600)' "$WORK/s"
	eventually test -S "$WORK/s"
	ln -s /tmp/inner "$ROOTFS/linked"
	bundle_bind "$WORK" /workspace
	bundle_bind "$WORK" /linked
	for path in /workspace/s /linked/s; do
		run -1 task_run probe connect "$path"
		assert_output "connect: EACCES"
	done

	policy_use sockets <<<'sandbox: {grant: [host-sockets]}'
	run -0 task_run probe connect /workspace/s
}

@test "sandbox.read and sandbox.execute narrow what can be read and run" {
	bundle_make
	mkdir "$ROOTFS/private"
	echo hidden >"$ROOTFS/private/file"
	copy_and_run=(sh -c 'cp /bin/busybox /tmp/true && /tmp/true')
	run -0 task_run probe read /private/file
	run -0 task_run "${copy_and_run[@]}"

	policy_use narrow <<<'sandbox: {read: [/bin], execute: [/bin]}'
	run -1 task_run probe read /private/file
	assert_output "read: EACCES"
	run -126 task_run "${copy_and_run[@]}"
	run -0 task_run sh -ec 'id -un; echo x >/tmp/f; cat /tmp/f /dev/null /proc/self/comm'
}

@test "sandbox.protect holds against writing, and against renaming a folder above" {
	mkdir -p "$WORK/.git/hooks"
	bundle_bind "$WORK" /workspace
	policy_use careful <<<'sandbox: {protect: [.git/hooks, absent]}'
	run -1 task_run probe write /workspace/.git/hooks/pre-commit
	run -1 task_run mv /workspace/.git /workspace/old
	run -0 task_run probe write /workspace/.git/index

	confined
	run -0 task_run probe write /workspace/.git/hooks/pre-commit
	run -0 task_run mv /workspace/.git /workspace/old
}

@test "an image's links cannot lead sandbox.protect past the workspace" {
	mkdir -p "$WORK/hooks"
	bundle_bind "$WORK" /workspace
	mkdir -p "$ROOTFS"/{real,run/fort}
	ln -s /real "$ROOTFS/run/fort/hop"
	ln -s /run/fort/hop "$ROOTFS/workspace"
	bundle_edit '.process.cwd = "/real"'
	policy_use careful <<<'sandbox: {protect: [hooks]}'
	run -1 task_run probe write /real/hooks/file
	assert_contains "sandbox.protect cannot hold"

	confined
	run -0 task_run
	[[ -e $WORK/hooks/file ]]
}

@test "an image's links cannot have a host's private files copied for the task" {
	mkdir -m 700 "$WORK/private"
	echo private-text >"$WORK/private/file"
	install -m 640 "$WORK/private/file" "$WORK/group-only"
	bundle_bind "$WORK" /data
	bundle_mount tmpfs tmpfs /scratch tmpcopyup
	ln -s /data/private "$ROOTFS/scratch"
	ln -sf /data/group-only "$ROOTFS/etc/group"
	bundle_command sh -c 'cat /scratch/file /etc/group; true'
	run -0 setpriv --groups 0 "$RUNTIME" run --bundle "$BUNDLE" "$ID"
	refute_contains private-text

	chmod 644 "$WORK/group-only"
	rm "$ROOTFS/etc/group"
	run -0 task_run cat /data/group-only
	assert_contains private-text
}

@test "an image's links cannot have a masked file copied for the task" {
	echo masked-text >"$WORK/file"
	bundle_bind "$WORK" /data
	run -0 task_run cat /data/file
	assert_output masked-text

	bundle_edit '.linux.maskedPaths += ["/data/file"]'
	ln -sf /data/file "$ROOTFS/etc/passwd"
	run -0 task_run sh -c 'cat /data/file /run/fort/.[0-9]*'
	assert_contains :65534:
	refute_contains masked-text
}

@test "a working folder does not lead past a host's folder that the task may not enter" {
	bundle_make
	mkdir -p "$WORK/private/open" "$ROOTFS/private/open"
	echo private-text | tee "$WORK/private/open/file" >"$ROOTFS/private/open/file"
	chmod 700 "$WORK/private" "$ROOTFS/private"
	bundle_bind "$WORK" /data
	task_start sleep 600
	run ! fortrun exec --cwd /data/private/open "$ID" cat file
	assert_contains "Permission denied"
	run -0 fortrun exec --cwd /private/open "$ID" cat file
	task_delete

	bundle_edit '.process.cwd = "/data/private/open"'
	run ! task_run cat file
	assert_contains "Permission denied"
	chmod 711 "$WORK/private"
	run -0 task_run cat file
	assert_output private-text
}

@test "root becomes 65534 with a name and a host entry, and another user is kept" {
	run -0 podman_run --rm --hostname box "$IMAGE" sh -c 'id; hostname -i; echo ~'
	assert_output $'uid=65534(task) gid=65534(task)\n127.0.0.1\n/home/task'
	run -0 podman_run --rm --user 1234:5678 "$IMAGE" sh -c 'id -u; id -g; touch ~/file'
	assert_output $'1234\n5678'

	unconfined
	run -0 podman_run --rm "$IMAGE" id -u
	assert_output 0
}

@test "exec --privileged -u 0 gets every layer" {
	look='id -u; grep -E "^(CapEff|CapBnd|NoNewPrivs|Seccomp):" /proc/self/status | cut -f2; probe userns
		probe write /etc/new; cut -d: -f3 /proc/self/cgroup | grep -c /task$; echo "$API_TOKEN"'
	podman_run -d --name box --cap-add SYS_ADMIN "$IMAGE" sleep 600
	run -0 podman exec --privileged -u 0 -e API_TOKEN=abcdef box sh -c "$look"
	assert_equal "${lines[*]:0:7}" "65534 0000000000000000 0000000000000000 1 2 userns: EPERM write: EROFS"
	((lines[7] > 0))
	assert_equal "${lines[8]}" fortrun-placeholder
	assert_receipt '.kind == "exec" and .target == "sh" and .uid == 65534'
	assert_receipt '.kind == "syscall" and .target == "unshare"'

	unconfined
	podman_run -d --name plain "$IMAGE" sleep 600
	run -0 podman exec --privileged -u 0 plain sh -c 'id -u; probe write /etc/new'
	assert_output $'0\nwrite: ok'
}

@test "an exec can signal init" {
	task_start sh -c 'trap "echo got; exit" HUP; sleep 600 & echo ready; wait'
	eventually grep -q ready "$BED/$ID.out"
	task_exec kill -HUP 1 || true # it may end with init
	task_wait
	assert_contains got "$(task_output)"
}

@test "what a task makes in a mounted workspace belongs to the folder's owner" {
	echo theirs >"$WORK/strangers"
	chown 2000:2000 "$WORK/strangers"
	chown 1000:1001 "$WORK"
	run -0 podman_run --rm -v "$WORK:/workspace" "$IMAGE" sh -ec 'pwd; mkdir d; echo x >d/f; stat -c %u . strangers'
	assert_output $'/workspace\n65534\n2000'
	assert_equal "$(stat -c %u:%g "$WORK/d/f")" 1000:1001

	unconfined
	run -1 podman_run --rm --user 65534 -v "$WORK:/workspace" "$IMAGE" probe write /workspace/other
}

@test "a task cannot leave a setuid file in a workspace that root owns" {
	bundle_bind "$WORK" /workspace
	run -1 task_run sh -c 'touch f && chmod 755 f && probe chmod 04755 f'
	assert_equal "$(stat -c '%u %a' "$WORK/f")" "0 755"
	assert_receipt '.kind == "syscall" and (.target | test("chmod"))'

	unconfined
	run -0 task_run probe chmod 04755 /workspace/f
}

@test "a task works in the caller's user namespace, workspace included" {
	bundle_user_namespace
	chown 1000:1000 "$WORK"
	bundle_bind "$WORK" /workspace
	task_start sleep 600
	run -0 task_exec sh -c 'id -u; touch made'
	assert_output 65534
	assert_equal "$(stat -c %u "$WORK/made")" 1000
	assert_receipt '.observed.host_uid == "165534"'
}

@test "credentials and proxies are kept out, named in the receipt, and kept if the policy says so" {
	mkdir "$WORK/account"
	echo mounted-value >"$WORK/account/token"
	options=(--rm -e GITHUB_TOKEN=first-value -e DB=postgres://app:second-value@db/app
		-e https_proxy=http://proxy.example.test -e COLOUR=blue -v "$WORK/account:/run/secrets/account")
	look=(sh -c 'env; cat /run/secrets/account/token; true')
	run -0 podman_run "${options[@]}" "$IMAGE" "${look[@]}"
	refute_contains -value
	refute_contains https_proxy
	assert_line GITHUB_TOKEN=fortrun-placeholder
	assert_line COLOUR=blue
	output=$(receipts '.kind == "start"' '.changes[] | select(.layer == "credentials") | .what')
	for name in GITHUB_TOKEN DB https_proxy /run/secrets/account; do
		assert_contains "$name"
	done
	run -1 grep -r -- -value "$DATA"

	policy_use keeping <<<'sandbox: {keep: [GITHUB_TOKEN, https_proxy, /run/secrets/account]}'
	run -0 podman_run "${options[@]}" "$IMAGE" "${look[@]}"
	assert_contains first-value
	assert_contains mounted-value
	assert_contains https_proxy
	refute_contains second-value
}

@test "a task may not turn real-time scheduling on, whatever limit the caller gives" {
	bundle_edit '.process.rlimits += [{type: "RLIMIT_RTPRIO", soft: 50, hard: 50}]'
	run -0 task_run sh -c 'ulimit -Hr'
	assert_output 0

	# A host that may not raise the limit says so.
	unconfined
	run task_run
	assert_matches '^50$|RLIMIT_RTPRIO'
}

@test "the limits are in the cgroup" {
	read_limits='cd /sys/fs/cgroup; if [ -e pids.max ]; then cat pids.max memory.max; cut -d" " -f1 cpu.max
		else cat pids/pids.max memory/memory.limit_in_bytes cpu/cpu.cfs_quota_us; fi'
	run -0 podman_run --rm "$IMAGE" sh -c "$read_limits"
	assert_equal "${lines[*]}" "128 2147483648 200000"
	run -0 podman_run --rm --pids-limit 50 --memory 3g --cpus 0.5 "$IMAGE" sh -c "$read_limits"
	assert_equal "${lines[*]}" "50 3221225472 50000"
}

@test "a task without a cgroup does not start, unless the policy waives it" {
	run -1 fortrun --cgroup-manager disabled run --bundle "$(bundle_make && echo "$BUNDLE")" "$ID"
	assert_contains 'add "cgroup" to sandbox.waive'

	policy_use lax <<<'sandbox: {waive: [cgroup]}'
	run -0 fortrun --cgroup-manager disabled run --bundle "$BUNDLE" "$ID"
	assert_receipt '.layers.cgroup == "none"'
}

@test "a task without Landlock does not start, unless the policy waives it" {
	bundle_make
	without_landlock=("$PROBE" without 444 "$RUNTIME" run --bundle "$BUNDLE" "$ID")
	run -1 "${without_landlock[@]}"
	assert_contains 'add "landlock" to sandbox.waive'

	policy_use lax <<<'sandbox: {waive: [landlock]}'
	run -0 "${without_landlock[@]}"
	assert_receipt '.layers.landlock == 0'
}
