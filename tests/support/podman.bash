# podman.bash: real Podman on the bed's own configuration and store, with fortrun as its runtime.
#
# The host's containers.conf, storage.conf, images and containers are neither read nor changed.
# shellcheck disable=SC2034 # the variables are for the tests

IMAGE=localhost/busybox:test
CURL_IMAGE=localhost/curl:test

# podman_configure DIR [SHARED_STORE]: writes containers.conf and storage.conf. Standard input is a
# drop-in, whose tables are merged by hand: Podman reads none beside a file named in CONTAINERS_CONF.
podman_configure() {
	local dir=$1

	mkdir -p "$dir"
	cat >"$dir/storage.conf" <<-EOF
		[storage]
		driver = "${FORT_STORAGE_DRIVER:-overlay}"
		graphroot = "$dir/store"
		runroot = "$dir/run"
		[storage.options]
		additionalimagestores = [${2:+\"$2\"}]
	EOF
	{
		sed -E '/^"?fortrun"? *=/d'
		podman_settings "$dir"
	} | awk '
		/^[ \t]*(#|$)/ { next }
		/^\[[a-z_.]+\]$/ { table = $0; next }
		{ lines[table] = lines[table] $0 "\n" }
		END { for (table in lines) printf "%s\n%s", table, lines[table] }
	' >"$dir/containers.conf"
}

podman_settings() {
	cat <<-EOF
		[containers]
		# Podman's own defaults cannot be granted without CAP_SYS_RESOURCE.
		default_ulimits = ["nofile=4096:4096", "nproc=8192:8192"]
		log_driver = "k8s-file"
		[network]
		network_config_dir = "$1/networks"
		[engine]
		runtime = "fortrun"
		cgroup_manager = "cgroupfs"
		events_logger = "file"
		lock_type = "file"
		tmp_dir = "$1/tmp"
		image_copy_tmp_dir = "$1"
		[engine.runtimes]
		fortrun = ["$RUNTIME"]
	EOF
}

# podman_in DIR PROGRAM [ARG...]: runs podman or buildah on the configuration in DIR.
podman_in() {
	CONTAINERS_CONF=$1/containers.conf CONTAINERS_STORAGE_CONF=$1/storage.conf \
		CONTAINERS_REGISTRIES_CONF=/dev/null command "${@:2}" 3>&-
}

# podman_load DIR ROOT NAME [KEY=VALUE...]: puts an image of ROOT in the store of DIR.
podman_load() {
	local dir=$1 layout

	layout=$(mktemp -d "$dir/layout.XXXXXX")
	image_layout "$2" "$3" "$layout" "${@:4}" && tar -C "$layout" -cf "$layout.tar" . &&
		podman_in "$dir" podman pull --quiet "oci-archive:$layout.tar" >/dev/null &&
		rm -r "$layout" "$layout.tar"
}

# A store of the stock images, which every bed of a run reads.
podman_make_shared() {
	local dir=$BED/shared kind

	podman_configure "$dir" </dev/null
	for kind in busybox curl; do
		cached "rootfs-$kind" "rootfs_$kind" &&
			podman_load "$dir" "$CACHE/rootfs-$kind" "localhost/$kind:test" || return 1
	done
	! mountpoint -q "$dir/store/overlay" || umount "$dir/store/overlay"
	mv "$dir/store" "$1"
}

podman_open() {
	cached images podman_make_shared && podman_configure "$BED/podman" "$CACHE/images"
}

# Configures Podman with the drop-in of "fortctl setup podman", so that fort.policy and fort.owner
# count as annotations.
podman_setup() {
	local drop_in

	drop_in=$(fortctl setup podman --print) && podman_open <<<"$drop_in"
}

podman() {
	[[ -d $BED/podman ]] || podman_open </dev/null || return 1
	podman_in "$BED/podman" podman "$@"
}

buildah() {
	[[ -d $BED/podman ]] || podman_open </dev/null || return 1
	podman_in "$BED/podman" buildah "$@"
}

# podman_run [OPTION...] IMAGE [COMMAND...]: Podman's default network would change the host's
# firewall, so there is none unless NETWORK names one.
podman_run() {
	podman run --runtime=fortrun --pull=never --network="${NETWORK:-none}" \
		--cgroup-parent="$CGROUP" "$@"
}

# image_make NAME ROOT [KEY=VALUE...]: an image of the folder, with annotations on its manifest.
image_make() {
	[[ -d $BED/podman ]] || podman_open </dev/null || return 1
	podman_load "$BED/podman" "$2" "$1" "${@:3}"
}

podman_has_ended() {
	! pgrep -f -- "$BED/podman/store" >/dev/null
}

podman_close() {
	[[ -d $BED/podman ]] || return 0
	if [[ -n $(compgen -G "$BED/podman/store/*-containers/*/userdata") ]]; then
		podman rm --all --force --time 0 >/dev/null 2>&1 || true
	fi
	# After a container ends, conmon runs Podman once more, which would make the store again.
	eventually podman_has_ended || true
}
