#!/usr/bin/env bats
# Images and configurations that attack the runtime itself, after the advisories that each test
# names. They aim at $VICTIM, a folder of the test's own that stands for the host. Most run
# unconfined, because these rules must hold without the sandbox.

load ../support/helpers

setup() {
	bed_open
	bundle_make
	unconfined
	VICTIM=$BED/victim
	mkdir -m 777 "$VICTIM"
	echo host-only >"$VICTIM/file"
	chmod 666 "$VICTIM/file"
	BEFORE=$(describe_victim)
}

describe_victim() {
	find "$VICTIM" -printf '%P %y %m %U:%G %s %C@\n' | sort
	cat "$VICTIM/file"
}

assert_victim_untouched() {
	assert_equal "$(describe_victim)" "$BEFORE"
}

# Where a runtime may either refuse an image or make it harmless. A refusal is an error, not a crash.
assert_refused_or_output() {
	if ((status == 0)); then
		assert_output "$1"
	else
		((status < 128)) || fail "killed: status $status"
		refute_contains "the task ran"
		assert_matches '[a-z]'
	fi
}

# plant PATH TARGET: puts a symlink in the image, in place of whatever is there.
plant() {
	rm -rf "${ROOTFS:?}$1"
	mkdir -p "$ROOTFS${1%/*}"
	ln -s "$2" "$ROOTFS$1"
}

# overwrite_through_proc PROGRAM: an exec of the program stalls in the image's dynamic loader. The
# container takes hold of its executable, ends it, and then writes to that file.
overwrite_through_proc() {
	fortrun exec --detach "$ID" "$1" --stalled &>"$BED/stalled.out" || return 0
	task_exec sh -c 'for try in $(seq 100); do
			pid=$(grep -l -e "--stalle[d]" /proc/[0-9]*/cmdline | cut -d / -f 3)
			[ -z "$pid" ] || break
			sleep 0.02
		done
		[ -n "$pid" ] || exit 0
		exec 5<"/proc/$pid/exe"
		kill -KILL "$pid"
		while [ -e "/proc/$pid/exe" ]; do sleep 0.02; done
		for try in $(seq 10); do echo overwritten >>/proc/self/fd/5 && break; sleep 0.02; done'
}

@test "a container cannot overwrite the runtime through /proc/self/exe (CVE-2019-5736)" {
	cp "${FORT_PEER:-$PROGRAMS/fortrun}" "$BED/fortrun"
	FORT_PEER=${FORT_PEER:+$BED/fortrun} PROGRAMS=$BED unconfined
	rootfs_add "$ROOTFS" tac
	mkfifo "$ROOTFS/etc/ld.so.preload"
	task_start sleep 600

	run overwrite_through_proc /usr/bin/tac
	assert_equal "$(tail -c 12 "$ROOTFS/usr/bin/tac")" overwritten

	run overwrite_through_proc /proc/self/exe
	cmp "${FORT_PEER:-$PROGRAMS/fortrun}" "$BED/fortrun"
}

@test "the runtime's process in a container cannot be inspected before it executes (CVE-2016-9962)" {
	local inspect='for pid in /proc/[0-9]*; do readlink "$pid/exe" || echo hidden; done'

	task_start sleep 600
	BUNDLE=$BED/second ID=second bundle_edit ".linux.namespaces[0].path = \"/proc/$(task_pid)/ns/pid\""
	BUNDLE=$BED/second ID=second task_create sleep 600
	run -0 task_exec sh -c "$inspect"
	assert_equal "$(sort -u <<<"$output")" $'/bin/busybox\nhidden'

	fortrun start second
	eventually grep -qx sleep "/proc/$(ID=second task_pid)/comm"
	run -0 task_exec sh -c "$inspect"
	refute_contains hidden
}

@test "/proc and /sys in the image must be real folders (CVE-2019-19921, CVE-2023-27561)" {
	mkdir "$ROOTFS/elsewhere"
	for folder in /proc /sys; do
		plant "$folder" /elsewhere
		run ! task_run true
		assert_contains "$folder"
		rm "$ROOTFS$folder"
		run -0 task_run true
	done
}

@test "mounts over /proc are refused, outside a short list (CVE-2019-16884)" {
	cp "$BUNDLE/config.json" "$BED/plain.json"
	plant /detour /proc/sys
	for destination in /proc /proc/sys /proc/self/attr /proc/sys/kernel /detour /tmp/../proc/sys; do
		echo "$destination"
		cp "$BED/plain.json" "$BUNDLE/config.json"
		bundle_bind "$VICTIM" "$destination"
		run ! task_run true
		assert_contains proc
	done

	cp "$BED/plain.json" "$BUNDLE/config.json"
	bundle_bind "$VICTIM/file" /proc/meminfo
	run -0 task_run cat /proc/meminfo
	assert_output host-only
}

# The image has a /proc of its own, whose files lead to the victim. The real one is at /real.
fake_proc() {
	bundle_edit '.mounts[0].destination = "/real" | del(.linux.maskedPaths, .linux.readonlyPaths)'
	bundle_bind "$VICTIM" /victim
	for path; do
		plant "/proc/$path" /victim/file
	done
}

@test "a label is never written to a /proc that the image forged (CVE-2023-28642)" {
	fake_proc {self,thread-self}/attr/{exec,apparmor/exec}
	run -0 task_run true
	bundle_edit '.process.apparmorProfile = "no-such-profile"'
	# On a host without AppArmor, only a task is refused.
	run task_run true
	confined
	run ! task_run true
	assert_victim_untouched
}

@test "sysctls and the OOM score are written to the real /proc (CVE-2025-52881)" {
	fake_proc sys/kernel/msgmax self/oom_score_adj
	bundle_edit '.linux.sysctl = {"kernel.msgmax": "4321"} | .process.oomScoreAdj = 678'
	run -0 task_run cat /real/sys/kernel/msgmax /real/self/oom_score_adj
	assert_output $'4321\n678'
	assert_victim_untouched
}

@test "a symlink or .. in a destination never leaves the root (CVE-2019-18837, CVE-2024-45310)" {
	echo mounted >"$WORK/file"
	plant /absolute "$VICTIM"
	plant /relative "../../../../../../..$VICTIM"
	bundle_mount tmpfs tmpfs /tmp
	bundle_bind "$WORK" /absolute/folder
	bundle_bind "$WORK/file" /relative/deep/file
	bundle_bind "$WORK/file" "/../../../../..$VICTIM/dots"
	bundle_mount tmpfs tmpfs /absolute/memory
	for policy in confined unconfined; do
		"$policy"
		run -0 task_run cat "$VICTIM"/{folder/file,deep/file,dots}
		assert_output $'mounted\nmounted\nmounted'
		assert_victim_untouched
	done
}

@test "a destination cannot go through a magic link of /proc" {
	bundle_edit 'del(.linux.namespaces[0])'
	plant /magic "/proc/$$/root$VICTIM"
	bundle_mount tmpfs tmpfs /magic/planted
	run task_run true
	assert_refused_or_output ""
	assert_victim_untouched
}

@test "swapping a folder for a symlink during create moves nothing out of the root (CVE-2021-30465)" {
	mkdir "$WORK/real"
	ln -s "$VICTIM" "$WORK/link"
	bundle_bind "$WORK" /shared
	bundle_edit '.mounts += [range(20) | {destination: "/shared/real/\(.)/m", type: "tmpfs", source: "tmpfs"}]'
	background "$PROBE" swap "$WORK/real" "$WORK/link" 60
	for _ in {1..40}; do
		task_run 2>/dev/null || true
		find "$WORK" -mindepth 2 -delete 2>/dev/null || true
	done
	assert_victim_untouched

	# The same bundle works when nothing interferes.
	bed_stop_background
	task_run
}

@test "a forged /dev/null does not become the mask (CVE-2025-31133)" {
	echo masked-content >"$ROOTFS/secret"
	bundle_edit '.linux.maskedPaths = ["/secret"]'
	bundle_bind "$VICTIM" /victim
	bundle_command sh -c 'echo the task ran >/secret; stat -Lc "%F %t:%T" /secret'
	run -0 task_run
	assert_output "character special file 1:3"

	bundle_unmount /dev
	for forgery in "plant /dev/null /victim/file" "plant /dev/null /missing" \
		"cp $VICTIM/file $ROOTFS/dev/null" "mknod $ROOTFS/dev/null c 1 5"; do
		rm -f "$ROOTFS/dev/null"
		$forgery
		run task_run
		assert_refused_or_output "character special file 1:3"
		assert_equal "$(<"$ROOTFS/secret")" masked-content
		assert_victim_untouched
	done
}

run_on_terminal() {
	bundle_edit '.process.terminal = true'
	run script --quiet --return --command "$RUNTIME run --bundle $BUNDLE $ID" /dev/null 3>&-
	# The end of the input is echoed as ^@.
	output=${output//$'\r'/} output=${output//^@/}
}

@test "a forged /dev/pts does not become the console (CVE-2025-52565)" {
	bundle_bind "$VICTIM" /victim
	bundle_command sh -c 'stat -Lc %t /dev/console /proc/self/fd/0; echo >/dev/console'
	run_on_terminal
	assert_success
	assert_matches $'^88\n88'

	bundle_edit '.mounts[2].destination = "/real" | del(.mounts[1])'
	plant /dev/pts/ptmx /real/ptmx
	plant /dev/pts/0 /victim/file
	run_on_terminal
	((status != 0)) || assert_matches $'^88\n88'
	assert_victim_untouched

	plant /dev/pts/ptmx /victim/file
	run_on_terminal
	((status != 0)) || assert_matches $'^88\n88'
	assert_victim_untouched
}

@test "a symlinked /dev cannot redirect devices and links (CVE-2026-41579, CVE-2026-47766)" {
	touch "$VICTIM/ptmx"
	BEFORE=$(describe_victim)
	bundle_edit '.linux.devices = [{path: "/dev/more/zero", type: "c", major: 1, minor: 5}]'
	bundle_command stat -c %t:%T /dev/null /dev/more/zero
	run -0 task_run
	assert_output $'1:3\n1:5'

	for mounts in true "bundle_unmount /dev"; do
		$mounts
		for target in "$VICTIM" ../../victim; do
			plant /dev "$target"
			run task_run
			assert_refused_or_output $'1:3\n1:5'
			assert_victim_untouched
		done
	done
}

@test "no descriptor of the caller's or the runtime's reaches the container (CVE-2024-21626)" {
	for policy in unconfined confined; do
		"$policy"
		run -0 task_run probe descriptors 7<"$VICTIM" 200<"$VICTIM"
		assert_output "descriptors: ok 0 1 2"
		task_start sleep 600
		run -0 task_exec probe descriptors 7<"$VICTIM" 200<"$VICTIM"
		assert_output "descriptors: ok 0 1 2"
		task_delete
	done
}

@test "a working directory under /proc/self/fd cannot lead out of the root (CVE-2024-21626)" {
	local look='ls ../victim ../../victim ../../../victim file 2>/dev/null; cat file 2>/dev/null; true'

	BUNDLE=$BED/second ID=second task_start sleep 600
	bundle_command sh -c "$look"
	for fd in {3..16}; do
		bundle_edit ".process.cwd = \"/proc/self/fd/$fd\""
		run task_run 7<"$VICTIM"
		assert_refused_or_output ""
		run fortrun exec --cwd "/proc/self/fd/$fd" second sh -c "$look" 7<"$VICTIM"
		refute_contains host-only
		((status != 0)) || assert_output ""
	done
}

@test "a command under /proc/self/fd cannot be a file of the host (CVE-2024-21626)" {
	cp "$PROBE" "$VICTIM/probe"
	run ! task_run /proc/self/fd/7/probe descriptors 7<"$VICTIM"
	refute_contains "descriptors: ok"
	printf '#!/proc/self/fd/7/probe descriptors\n' >"$ROOTFS/script"
	chmod +x "$ROOTFS/script"
	run ! task_run /script 7<"$VICTIM"
	refute_contains "descriptors: ok"
}

@test "a NUL in any string of config.json is refused (CVE-2021-43784)" {
	bundle_bind "$WORK" /work
	cp "$BUNDLE/config.json" "$BED/plain.json"
	for field in '.mounts[-1].'{source,destination,'options[0]'} '.process.'{'env[0]','args[0]',cwd} \
		.hostname .root.path; do
		jq "$field += \"\\u0000/x\"" "$BED/plain.json" >"$BUNDLE/config.json"
		run ! task_run
		assert_contains NUL
	done
	cp "$BED/plain.json" "$BUNDLE/config.json"
	task_run
}

@test "a string longer than 16 bits can count arrives whole (CVE-2021-43784)" {
	bundle_edit '.process.env += ["LONG=" + "x" * 65540]'
	task_start sleep 600
	run -0 task_exec sh -c 'echo ${#LONG}'
	assert_output 65540
}

# The inheritable, permitted, effective, bounding and ambient sets, without leading zeros.
capability_sets() {
	sed -nE 's/^Cap...:\t0*(.)/\1/p' <<<"$output" | paste -sd ' '
}

@test "an exec has exactly the capabilities asked for (CVE-2022-29162, CVE-2022-27650)" {
	task_start sleep 600
	run -0 task_exec cat /proc/self/status
	assert_equal "$(capability_sets)" "0 eb eb eb 0"
	run -0 task_exec_process '.capabilities[] = ["CAP_KILL"]' cat /proc/self/status
	assert_equal "$(capability_sets)" "0 20 20 20 0"
	run -0 task_exec_process '.capabilities[] = []' cat /proc/self/status
	assert_equal "$(capability_sets)" "0 0 0 0 0"
	run -0 task_exec_process '.capabilities.inheritable = ["CAP_KILL"]' cat /proc/self/status
	assert_equal "$(capability_sets)" "20 eb eb eb 0"
	run -0 fortrun exec --cap CAP_FSETID "$ID" cat /proc/self/status
	assert_equal "$(capability_sets)" "0 fb fb fb 0"
}

@test "the caller's inheritable capabilities do not reach the container" {
	bundle_command cat /proc/self/status
	run -0 setpriv --inh-caps +kill,+chown "$RUNTIME" run --bundle "$BUNDLE" "$ID"
	assert_equal "$(capability_sets)" "0 eb eb eb 0"
}

@test "a read-only /sys/fs/cgroup stays so in a user namespace (CVE-2023-25809)" {
	local modes='$5 ~ "^/sys/fs/cgroup" { mode[$5] = substr($6, 1, 2) }
		END { for (path in mode) seen[mode[path]]; for (m in seen) print m }'

	bundle_user_namespace
	bundle_mount cgroup cgroup /sys/fs/cgroup nosuid noexec nodev ro
	run -0 task_run awk "$modes" /proc/self/mountinfo
	assert_output ro

	bundle_edit '.mounts[-1].options[-1] = "rw"'
	run -0 task_run awk "$modes" /proc/self/mountinfo
	assert_line rw
}

@test "files that the runtime gives a task are not written or read through symlinks (CVE-2025-24965)" {
	policy_use served <<<'services: {api: {host: api.example.test, allow: ["GET /**"]}}'
	bundle_command sh -c 'cat /etc/passwd /etc/group /etc/hosts /etc/resolv.conf /etc/ssl/certs/*; true'
	cp -a "$ROOTFS" "$BED/clean"
	run -0 task_run
	assert_contains :65534:

	for path in /etc/{passwd,group,hosts,resolv.conf,ssl/certs/ca-certificates.crt} \
		/run/fort/broker.sock; do
		plant "$path" "$VICTIM/file"
	done
	run task_run
	refute_contains host-only
	assert_victim_untouched

	for path in /etc /run /run/fort /home /tmp /workspace; do
		rm -r "$ROOTFS" && cp -a "$BED/clean" "$ROOTFS"
		plant "$path" "$VICTIM"
		run task_run
		assert_victim_untouched
	done
}

@test "an image's passwd is looked up inside the root, and cannot stall the runtime" {
	echo 'root:x:0:0::/home/of-the-host:/bin/sh' >"$VICTIM/passwd"
	bundle_command sh -c 'echo "$HOME"'
	for policy in unconfined confined; do
		"$policy"
		for forgery in "plant /etc/passwd $VICTIM/passwd" "mkfifo $ROOTFS/etc/passwd" \
			"plant /etc/passwd /dev/zero" "truncate -s 8G $ROOTFS/etc/passwd"; do
			echo "$policy: $forgery"
			rm -f "$ROOTFS/etc/passwd"
			$forgery
			run timeout -s KILL 20 "$RUNTIME" run --bundle "$BUNDLE" "$ID"
			((status < 124)) || fail "stalled or crashed: status $status"
			refute_contains of-the-host
		done
	done
}

@test "a user that does not parse is an error, never root (CVE-2026-30892)" {
	task_start sleep 600
	run -0 fortrun exec --user 1:2 "$ID" id
	assert_output "uid=1 gid=2"
	run -0 fortrun exec --user 1 "$ID" id -u
	assert_output 1
	for user in nobody 1x -1 4294967295 4294967296 18446744073709551616 0x0 ' ' :1 1: 1:x 1:2:3 \
		1:4294967296; do
		echo "$user"
		run ! fortrun exec "--user=$user" "$ID" echo the task ran
		refute_contains "the task ran"
	done
}

# No driver has major 60, so an open that the cgroup lets through ends in ENXIO.
@test "devices are denied when the configuration says nothing (GO-2022-0396)" {
	bundle_capabilities CAP_MKNOD
	bundle_edit 'del(.linux.resources)'
	run -1 task_run sh -c 'mknod /dev/spare c 60 0; probe read /dev/spare'
	assert_line "read: EPERM"
	bundle_edit '.linux.resources.devices = [{allow: true, type: "c", major: 60, access: "rwm"}]'
	run -1 task_run
	assert_line "read: ENXIO"
}

@test "annotations that other runtimes act on are only text (CVE-2024-3154)" {
	bundle_annotate org.systemd.property.ExecStartPre "[('/bin/touch', ['touch', '$VICTIM/ran'], false)]"
	bundle_annotate run.oci.hooks.stdout "$VICTIM/file"
	bundle_annotate run.oci.seccomp.receiver "$VICTIM/file"
	bundle_annotate run.oci.handler "$VICTIM/file"
	bundle_edit '.hooks.prestart = [{path: "/bin/echo", args: ["echo", "from the hook"]}]'
	task_start sleep 600
	assert_victim_untouched
	assert_equal "$(fortrun state "$ID" | jq -r '.annotations["run.oci.handler"]')" "$VICTIM/file"
}

@test "a container's id cannot name another path" {
	for id in ../victim "$VICTIM" a/b . .. .hidden 'a b' 'a:b' $'a\nb' '' "$(printf 'x%.0s' {1..300})"; do
		echo "$id"
		run ! fortrun run --bundle "$BUNDLE" "$id"
		run fortrun delete --force "$id"
		assert_victim_untouched
	done
	assert_no_leftovers
	fortrun run --bundle "$BUNDLE" 'Az09_+.-'
}

@test "an exec's sub-cgroup cannot be outside the container's" {
	BUNDLE=$BED/second ID=second task_start sleep 600
	task_start sleep 600
	for name in ../second ./../second a/../../second; do
		run ! fortrun exec --cgroup "$name" "$ID" echo the task ran
		refute_contains "the task ran"
	done
	run -0 fortrun exec --cgroup / "$ID" cat /proc/self/cgroup
	assert_contains "$CGROUP/$ID"
}
