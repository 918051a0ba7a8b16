# image.bash: root filesystems and OCI images, made from this host's own packages.

# rootfs_busybox DIR: busybox and the probe, both static.
rootfs_busybox() {
	local root=$1 busybox

	busybox=$(command -v busybox)
	mkdir -p "$root"/{bin,dev,etc,proc,root,sys,tmp}
	chmod 755 "$root" "$root"/*
	chmod 1777 "$root/tmp"
	cp "$busybox" "$PROBE" "$root/bin/" || return 1
	"$busybox" --list | grep -vx busybox | (cd "$root/bin" && perl -lne 'symlink "busybox", $_')
	printf '%s\n' root:x:0:0::/root:/bin/sh >"$root/etc/passwd"
	printf '%s\n' root:x:0: >"$root/etc/group"
}

# rootfs_add DIR PROGRAM...: copies programs of the host, by name or path, with their libraries.
rootfs_add() {
	local root=$1 program path
	shift

	for program; do
		path=$(PATH=/usr/bin:/usr/sbin:/bin:/sbin type -P "$program") || return 1
		rm -f "$root/bin/${path##*/}"
		{
			echo "$path"
			ldd "$path" 2>/dev/null | grep -o '/[^ ]*'
		} | xargs cp --dereference --parents --remove-destination -t "$root" || return 1
	done
}

# rootfs_curl DIR: the same as busybox, with real curl and the host's bundle of public CAs.
rootfs_curl() {
	rootfs_busybox "$1" && rootfs_add "$1" curl &&
		cp --parents /etc/ssl/certs/ca-certificates.crt "$1"
}

# rootfs_copy KIND DIR: a private copy of what rootfs_KIND makes.
rootfs_copy() {
	cached "rootfs-$1" "rootfs_$1" && cp -a "$CACHE/rootfs-$1" "$2"
}

# Moves a file into an OCI layout's blobs, and prints its descriptor.
image_blob() {
	local layout=$1 type=$2 file=$3 sum size

	sum=$(sha256sum <"$file") size=$(stat -c %s "$file")
	mv "$file" "$layout/blobs/sha256/${sum%% *}"
	printf '{"mediaType": "application/vnd.oci.image.%s", "digest": "sha256:%s", "size": %d}' \
		"$type" "${sum%% *}" "$size"
}

# image_layout ROOT NAME LAYOUT [KEY=VALUE...]: a one-layer image, with these annotations on its
# manifest, as an OCI layout.
image_layout() {
	local root=$1 name=$2 layout=$3 new=$3/new layer config manifest
	shift 3

	mkdir -p "$layout/blobs/sha256"
	tar -C "$root" --numeric-owner -cf "$new" . || return 1
	layer=$(image_blob "$layout" layer.v1.tar "$new")
	jq -n --argjson layer "$layer" --arg arch "$(dpkg --print-architecture)" --arg name "$name" '{
		architecture: $arch, os: "linux", comment: $name,
		config: {Env: ["PATH=/usr/bin:/bin"], Cmd: ["sh"]},
		rootfs: {type: "layers", diff_ids: [$layer.digest]}
	}' >"$new"
	config=$(image_blob "$layout" config.v1+json "$new")
	jq -n --argjson layer "$layer" --argjson config "$config" '{
		schemaVersion: 2, mediaType: "application/vnd.oci.image.manifest.v1+json",
		config: $config, layers: [$layer],
		annotations: [$ARGS.positional[] | capture("(?<key>[^=]*)=(?<value>.*)")] | from_entries
	}' --args "$@" >"$new"
	manifest=$(image_blob "$layout" manifest.v1+json "$new")
	printf '{"schemaVersion": 2, "manifests": [%s, "annotations": {"%s": "%s"}}]}\n' \
		"${manifest%\}}" org.opencontainers.image.ref.name "$name" >"$layout/index.json"
	echo '{"imageLayoutVersion": "1.0.0"}' >"$layout/oci-layout"
}
