# guest.bash: what the guest's tests load. The machine is thrown away afterwards, so they use
# Podman's real configuration and store, as its users do.
# shellcheck disable=SC2034 # the variables are for the tests

load ../support/helpers
load ../support/cgroup

podman() {
	command podman --runtime "$RUNTIME" "$@" 3>&-
}

load_image() {
	[[ -e /run/image-loaded ]] || command podman pull --quiet oci-archive:/opt/image.tar 3>&-
	touch /run/image-loaded
}

# podman_start [OPTION...] IMAGE COMMAND...: in the background, as "sample". Sets PID, its init's.
podman_start() {
	podman run --detach --name sample --network none --pidfile "$WORK/pid" "$@" >/dev/null &&
		PID=$(<"$WORK/pid")
}

# Takes away what a test that failed has left.
podman_tidy() {
	[[ -n ${BATS_TEST_COMPLETED:-} ]] || podman rm --all --force --time 0 || true
}

# scope_is_gone NAME: neither systemd nor any hierarchy has anything of that name.
scope_is_gone() {
	[[ -z $(find /sys/fs/cgroup -type d -name "$1") ]] &&
		[[ -z $(systemctl list-units --all --no-legend "$1") ]]
}

cgroup_version() {
	if [[ -d /sys/fs/cgroup/unified ]]; then echo hybrid; else by_version v1 v2; fi
}

# What the last task's start receipt says was enforced.
start_receipt() {
	receipts '.kind == "start"' '[.time, .layers.landlock, .layers.cgroup, .layers.root,
		.layers.uid, .observed.capabilities, .observed.seccomp_mode] | join(" ")' |
		sort | tail -n 1 | cut -d ' ' -f 2-
}

# expected_start_receipt CGROUP: Linux 6.1 has Landlock ABI 2, and 6.12 has 6.
expected_start_receipt() {
	echo "$(by_version 2 6) $1 read-only 65534 0000000000000000 2"
}
