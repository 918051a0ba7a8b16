#!/usr/bin/env bats
# Our guards and the caller's profile, in the real kernel. The unit tests cover the other ABIs.

load ../support/helpers

# Runs each probe in one container, and leaves a line for each in $output.
probe_each() {
	run task_run sh -c "$(printf 'probe %s;' "$@") true"
	assert_success
}

assert_refusal_receipt() {
	assert_receipt ".kind == \"syscall\" and .outcome == \"denied\" and .reason == \"$1\""
}

profile() {
	bundle_edit ".linux.seccomp = {defaultAction: \"SCMP_ACT_ALLOW\"} + $1" --arg bed "$BED"
}

agent_start() {
	background /usr/bin/python3 -BS "$SUPPORT/seccomp_agent.py" "$BED/agent.sock" "$BED/agent.json"
	eventually test -S "$BED/agent.sock"
	profile '{listenerPath: "\($bed)/agent.sock", listenerMetadata: "from the profile",
		syscalls: [{names: ["chmod", "fchmodat"], action: "SCMP_ACT_NOTIFY"}]}'
}

@test "each call that reaches past the sandbox is refused with a receipt, and works unconfined" {
	local action reason actions=(mount bpf userns keyring perf userfaultfd listener)

	bundle_capabilities CAP_SYS_ADMIN
	probe_each "${actions[@]}"
	for action in "${actions[@]}"; do assert_line "$action: EPERM"; done
	for reason in mount bpf namespace keyring perf userfaultfd seccomp-listener; do
		assert_refusal_receipt "$reason"
	done

	unconfined
	probe_each "${actions[@]}"
	for action in "${actions[@]}"; do assert_line "$action: ok"; done
}

@test "modules, kexec and terminal input are refused before the kernel looks at the arguments" {
	bundle_capabilities CAP_SYS_MODULE CAP_SYS_BOOT
	probe_each module kexec "tiocsti </dev/null"
	assert_output $'module: EPERM\nkexec: EPERM\ntiocsti: EPERM'
	assert_refusal_receipt module
	assert_refusal_receipt kexec
	assert_refusal_receipt terminal-injection

	unconfined
	probe_each module kexec "tiocsti </dev/null"
	assert_line "tiocsti: ENOTTY"
	assert_matches "module: (ENOEXEC|ENOSYS|EKEYREJECTED)"
	assert_matches "kexec: (EINVAL|ENOSYS)"
}

@test "only the socket families that a network namespace confines can be opened" {
	bundle_capabilities CAP_NET_RAW
	probe_each "socket 1" "socket 2" "socket 16 3"
	assert_output $'socket: ok\nsocket: ok\nsocket: ok'
	refute_receipt '.kind == "syscall"'
	probe_each vsock "socket 17 3"
	assert_output $'vsock: EAFNOSUPPORT\nsocket: EAFNOSUPPORT'
	assert_refusal_receipt socket-family

	unconfined
	probe_each "socket 17 3"
	assert_output "socket: ok"
}

@test "neither i386's numbers nor an argument's upper half get round the guards" {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	"$PROBE" i386 20 0 || skip "needs IA32 emulation"
	# unshare(CLONE_NEWUSER), socketcall(SYS_SOCKET), getpid, ioctl(TIOCSTI)
	local calls=("i386 310 0x10000000" "i386 102 1" "i386 20 0" "syscall 16 0 0x100005412 </dev/null")

	probe_each "${calls[@]}"
	assert_output $'i386: EPERM\ni386: EAFNOSUPPORT\ni386: ok\nsyscall: EPERM'
	assert_refusal_receipt namespace

	unconfined
	probe_each "${calls[@]}"
	assert_output $'i386: ok\ni386: EFAULT\ni386: ok\nsyscall: ENOTTY'
}

@test "what ordinary programs probe for is absent without a receipt, and ptrace works" {
	probe_each clone3 openat2 io_uring ptrace
	assert_output $'clone3: ENOSYS\nopenat2: ENOSYS\nio_uring: ENOSYS\nptrace: ok'
	refute_receipt '.kind == "syscall"'

	unconfined
	probe_each clone3 openat2
	assert_output $'clone3: ok\nopenat2: ok'
}

@test "a task cannot leave a setuid file in a mounted workspace" {
	touch "$WORK/file"
	bundle_bind "$WORK" /workspace
	probe_each "chmod 04755 /workspace/file" "chmod 0751 /workspace/file"
	assert_output $'chmod: EPERM\nchmod: ok'
	assert_refusal_receipt setid
	assert_equal "$(stat -c %a "$WORK/file")" 751

	unconfined
	probe_each "chmod 04755 /workspace/file"
	assert_equal "$(stat -c %a "$WORK/file")" 4755
}

@test "under Podman's profile a refusal has its receipt, whether the profile allows the call or not" {
	run -0 podman_run --rm "$IMAGE" sh -c 'probe userns; probe bpf; grep Seccomp_ /proc/self/status'
	assert_line "userns: EPERM"
	assert_line "bpf: EPERM"
	assert_line "$(awk '/Seccomp_/ { print $1 "\t" $2 + 1 }' /proc/self/status)"
	assert_refusal_receipt namespace
	assert_refusal_receipt bpf
}

@test "watching connections does not allow one that the profile refuses" {
	probe_each "connect /tmp/none"
	assert_output "connect: ENOENT"
	profile '{syscalls: [{names: ["connect"], action: "SCMP_ACT_ERRNO", errnoRet: 18}]}'
	probe_each "connect /tmp/none"
	assert_output "connect: EXDEV"
}

@test "a profile may be newer than libseccomp, repeat its default, and choose its errnos" {
	unconfined
	profile '{syscalls: [{names: ["not_invented_yet", "read"], action: "SCMP_ACT_ALLOW"},
		{names: ["also_not_invented", "clone3"], action: "SCMP_ACT_ERRNO", errnoRet: 38},
		{names: ["openat2"], action: "SCMP_ACT_ERRNO"},
		{names: ["socket"], action: "SCMP_ACT_ERRNO", errnoRet: 13,
		 args: [{index: 0, value: 2, op: "SCMP_CMP_EQ"}]}]}'
	probe_each clone3 openat2 "socket 2" "socket 1"
	assert_output $'clone3: ENOSYS\nopenat2: EPERM\nsocket: EACCES\nsocket: ok'

	# A change of the errno alone must not find the old filter in the cache.
	bundle_edit '.linux.seccomp.syscalls[3].errnoRet = 18'
	probe_each "socket 2"
	assert_output "socket: EXDEV"
}

@test "a profile's kill ends the process with SIGSYS" {
	profile '{syscalls: [{names: ["socket"], action: "SCMP_ACT_KILL_PROCESS"}]}'
	run -159 task_run probe socket 1
}

@test "exec gets the guards and the profile" {
	profile '{syscalls: [{names: ["socket"], action: "SCMP_ACT_ERRNO", errnoRet: 18}]}'
	task_start sleep 600
	run -1 task_exec probe userns
	assert_output "userns: EPERM"
	assert_refusal_receipt namespace
	run -1 task_exec probe socket 1
	assert_output "socket: EXDEV"
}

@test "a caller's agent gets the listener and the container's state" {
	unconfined
	agent_start
	probe_each "chmod 0700 /tmp"
	assert_output "chmod: EXDEV"
	run -0 jq -c '[.fds, .metadata, .state.id, .pid > 0]' "$BED/agent.json"
	assert_output "[[\"seccompFd\"],\"from the profile\",\"$ID\",true]"
}

@test "a task has a caller's listener only by grant, and the guards then still refuse" {
	agent_start
	run ! task_run true
	assert_contains seccomp-listener

	policy_use agent <<<'sandbox: {grant: [seccomp-listener]}'
	probe_each "chmod 0700 /tmp" userns
	assert_output $'chmod: EXDEV\nuserns: EPERM'
}

@test "a profile that would notify on the hand-over is refused, and nothing is left" {
	unconfined
	profile '{listenerPath: "/none", syscalls: [{names: ["sendmsg"], action: "SCMP_ACT_NOTIFY"}]}'
	run ! task_run true
	assert_contains "SCMP_ACT_NOTIFY cannot apply to sendmsg"
	assert_no_leftovers
}
