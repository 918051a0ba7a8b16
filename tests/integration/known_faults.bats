#!/usr/bin/env bats
# Kinds of fault that users have met in other runtimes. Those of seccomp, hooks and cgroup resources
# are tested with those features.

load ../support/helpers

setup() {
	bed_open
	bundle_make
	unconfined
}

@test "a missing or empty HOME comes from the container's passwd" {
	echo 'root:x:0:0::/home/chief:/bin/sh' >"$ROOTFS/etc/passwd"
	run -0 task_run env
	assert_line HOME=/home/chief

	bundle_edit '.process.env += ["HOME="]'
	run -0 task_run env
	assert_equal "$(grep ^HOME= <<<"$output")" HOME=/home/chief

	bundle_edit '.process.env[-1] = "HOME=/given"'
	run -0 task_run env
	assert_equal "$(grep ^HOME= <<<"$output")" HOME=/given
}

@test "HOME is / when the container's passwd lacks the user or is missing" {
	echo 'other:x:7:7::/home/other:/bin/sh' >"$ROOTFS/etc/passwd"
	run -0 task_run env
	assert_line HOME=/

	rm "$ROOTFS/etc/passwd"
	run -0 task_run env
	assert_line HOME=/
}

@test "an exec gets the HOME of its own user" {
	echo 'queue:x:1883:1883::/home/queue:/bin/sh' >>"$ROOTFS/etc/passwd"
	task_start sleep 600
	run -0 task_exec_process '.user = {uid: 1883, gid: 1883}' env
	assert_line HOME=/home/queue
	run -0 fortrun exec --user 1883 "$ID" env
	assert_line HOME=/home/queue
}

@test "the umask is 0022 by default, whatever the caller's is" {
	umask 0002
	task_start sh -c 'umask; exec sleep 600'
	run -0 task_exec sh -c umask
	assert_output 0022
	eventually test -s "$BED/$ID.out"
	assert_equal "$(task_output)" 0022
}

@test "an explicit umask, 0 included, applies to init and to exec" {
	for mask in 0000 0077; do
		bundle_edit ".process.user.umask = $((mask))"
		run -0 task_run sh -c umask
		assert_output "$mask"
		task_start sleep 600
		run -0 task_exec sh -c umask
		assert_output "$mask"
		run -0 task_exec_process . sh -c umask
		assert_output "$mask"
		task_delete
	done
}

@test "an exec has the groups of its own list, and none without a list" {
	bundle_edit '.process.user = {uid: 5, gid: 5, additionalGids: [10, 20]}'
	task_start sleep 600
	run -0 task_exec_process '.user.additionalGids = [30]' id -G
	assert_output "5 30"
	run -0 task_exec_process 'del(.user.additionalGids)' id -G
	assert_output 5
}

@test "the caller's own groups never reach the container" {
	bundle_command grep Groups: /proc/self/status
	run -0 setpriv --groups 44,45 "$RUNTIME" run --bundle "$BUNDLE" "$ID"
	assert_matches '^Groups:[[:space:]]*$'
}

@test "a repeated additional group is accepted" {
	bundle_edit '.process.user.additionalGids = [1000, 2000, 3000, 3000]'
	run -0 task_run id -G
	assert_matches '^0 1000 2000 3000( 3000)?$'
}

@test "a missing working directory is made for init, confined or not" {
	for policy in unconfined confined; do
		"$policy"
		bundle_edit ".process.cwd = \"/$policy/testdir\""
		run -0 task_run sh -c 'pwd; stat -c %a .'
		assert_output "/$policy/testdir"$'\n'755
	done
}

@test "a working directory that cannot be entered is named in the error" {
	task_start sleep 600
	run ! task_exec_process '.cwd = "/no/such/folder"' true
	assert_contains /no/such/folder
	task_delete

	bundle_edit '.process.cwd = "/etc/passwd/below"'
	run ! task_create true
	assert_contains /etc/passwd
}

@test "Podman exits 126 for a folder or a plain file as the command, and 127 for a missing one" {
	for policy in unconfined confined; do
		"$policy"
		podman_run --detach --name "$policy" "$IMAGE" sleep 600
		run -126 podman exec "$policy" /etc
		run -126 podman exec "$policy" /etc/group
		run -127 podman exec "$policy" /missing
		run -126 podman_run --rm "$IMAGE" /etc
		run -127 podman_run --rm "$IMAGE" missing
	done
}

# With create and start, the container's streams are the very pipes that the caller made.
through_pipes() {
	bundle_command sh -c 'cat /dev/stdin >/dev/stdout; echo and more >/dev/stderr'
	echo piped | {
		fortrun create --bundle "$BUNDLE" "$ID" && fortrun start "$ID"
	} 2>&1 | cat
	task_delete
}

@test "a user who is not root can reopen the pipes of its standard streams" {
	bundle_edit '.process.user = {uid: 100, gid: 100}'
	for setting in confined unconfined bundle_user_namespace; do
		$setting
		run -0 through_pipes
		assert_output $'piped\nand more'
	done
}

@test "a container starts when the caller's standard streams are closed" {
	bundle_edit '.process.user = {uid: 100, gid: 100}'
	bundle_command sh -c 'echo into the void; exit 7'
	for policy in unconfined confined; do
		"$policy"
		run -7 sh -c '"$0" run --bundle "$1" "$2" <&- >&- 2>&-' "$RUNTIME" "$BUNDLE" "$ID"
	done
	assert_no_leftovers
}

@test "a device that is a standard stream keeps its owner" {
	mkdir "$BED/dev"
	mount -t tmpfs tmpfs "$BED/dev"
	mknod -m 666 "$BED/dev/null" c 1 3
	mknod -m 666 "$BED/dev/zero" c 1 5
	bundle_edit '.process.user = {uid: 100, gid: 100}'
	bundle_command sleep 600
	fortrun create --bundle "$BUNDLE" "$ID" <"$BED/dev/zero" &>"$BED/dev/null"
	fortrun start "$ID"
	fortrun exec --detach --user 200:200 "$ID" true <"$BED/dev/zero" &>"$BED/dev/null"
	run -0 stat -c %u:%g "$BED/dev/null" "$BED/dev/zero"
	assert_output $'0:0\n0:0'
}

@test "an exec's user owns its terminal, whose group stays" {
	for policy in unconfined confined; do
		"$policy"
		podman_run --detach --name "$policy" "$IMAGE" sleep 600
		run -0 podman exec --tty --user 1000:1000 "$policy" stat -Lc %u:%g /proc/self/fd/0
		assert_output $'1000:5\r'
	done
}

# jq would round the number.
set_unlimited() {
	bundle_edit ".process.rlimits = [{type: \"$1\", soft: \"max\", hard: \"max\"}]"
	sed -i 's/"max"/18446744073709551615/' "$BUNDLE/config.json"
}

@test "an unlimited rlimit is granted where the caller's hard limit allows" {
	bundle_command sh -c 'ulimit -f'
	set_unlimited RLIMIT_FSIZE
	run -0 prlimit --fsize=1000000000:unlimited "$RUNTIME" run --bundle "$BUNDLE" "$ID"
	assert_output unlimited
}

@test "an rlimit that the kernel refuses is named, with the words that Podman looks for" {
	set_unlimited RLIMIT_NOFILE
	run ! task_run
	assert_contains RLIMIT_NOFILE
	assert_contains "Operation not permitted"
}

@test "rlimits apply inside a user namespace" {
	bundle_user_namespace
	bundle_edit '.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 300, hard: 400}]'
	run -0 task_run sh -c 'ulimit -Sn; ulimit -Hn'
	assert_output $'300\n400'
}

@test "the runtime works where clone3 answers ENOSYS" {
	local clone3=435 # on every architecture

	run -1 "$PROBE" without "$clone3" "$PROBE" clone3
	assert_output "clone3: ENOSYS"
	bundle_command echo started
	for policy in unconfined confined; do
		"$policy"
		run -0 "$PROBE" without "$clone3" "$RUNTIME" run --bundle "$BUNDLE" "$ID"
		assert_line started
	done
}

@test "a bind mount on a dangling symlink lands on its target inside the root" {
	echo Europe/Lisbon >"$WORK/zone"
	bundle_bind "$WORK/zone" /etc/localtime
	for policy in unconfined confined; do
		"$policy"
		for target in "/usr/$policy/zone" "../var/$policy/zone"; do
			ln -sfn "$target" "$ROOTFS/etc/localtime"
			run -0 task_run cat /etc/localtime "${target#..}"
			assert_output $'Europe/Lisbon\nEurope/Lisbon'
		done
	done
}

@test "a tmpfs has its explicit mode, or else the mode of the folder that it covers" {
	mkdir -m 0700 "$ROOTFS/explicit"
	mkdir -m 1750 "$ROOTFS/inherited"
	bundle_mount tmpfs tmpfs /explicit mode=1577
	bundle_mount tmpfs tmpfs /inherited
	bundle_mount tmpfs tmpfs /new
	run -0 task_run stat -c %a /explicit /inherited /new
	assert_output $'1577\n1750\n1777'
}

@test "a file system other than tmpfs does not take the covered folder's mode" {
	mkdir -m 0700 "$ROOTFS/queues"
	bundle_mount mqueue mqueue /queues
	run -0 task_run stat -c %a /queues
	assert_output 1777
}

@test "every optional object may be absent, or null" {
	bundle_command sh -c 'exit 7'
	cp "$BUNDLE/config.json" "$BED/whole.json"
	for policy in unconfined confined; do
		"$policy"
		for path in .process.capabilities .hostname .annotations .hooks .mounts \
			.linux.{resources,resources.devices,seccomp,sysctl,maskedPaths,readonlyPaths}; do
			for change in "del($path)" "$path = null"; do
				echo "$policy: $change"
				jq "$change" "$BED/whole.json" >"$BUNDLE/config.json"
				run -7 task_run
			done
		done
	done
}
