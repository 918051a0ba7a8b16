# bundle.bash: make an OCI bundle in $BUNDLE and run it as $ID, calling fortrun directly.
#
# For a second container, set both: BUNDLE=$BED/other ID=other task_start sleep 600.

# bundle_make [KIND]: KIND is busybox or curl. The other functions call it when there is no bundle.
bundle_make() {
	local config

	ROOTFS=$BUNDLE/rootfs
	mkdir -p "$BUNDLE"
	rootfs_copy "${1:-busybox}" "$ROOTFS" || return 1
	config=$(<"$SUPPORT/config.json")
	echo "${config/@CGROUP@/$CGROUP/$ID}" >"$BUNDLE/config.json"
}

# bundle_edit FILTER [JQ_ARGUMENT...]
bundle_edit() {
	[[ -e $BUNDLE/config.json ]] || bundle_make || return 1
	jq "$@" <"$BUNDLE/config.json" >"$BUNDLE/config.new" &&
		mv "$BUNDLE/config.new" "$BUNDLE/config.json"
}

# Prints its arguments as a JSON array. jq 1.6 would take some of them for its own options.
json_array() {
	local word separator=

	printf '['
	for word; do
		word=${word//\\/\\\\} word=${word//\"/\\\"} word=${word//$'\n'/\\n}
		printf '%s"%s"' "$separator" "${word//$'\t'/\\t}"
		separator=,
	done
	printf ']'
}

# bundle_command [COMMAND...]: with no arguments the command stays as it is.
bundle_command() {
	if (($# > 0)); then
		bundle_edit '.process.args = $command' --argjson command "$(json_array "$@")"
	elif [[ ! -e $BUNDLE/config.json ]]; then
		bundle_make
	fi
}

# bundle_annotate KEY VALUE
bundle_annotate() {
	bundle_edit '.annotations[$key] = $value' --arg key "$1" --arg value "$2"
}

# bundle_mount TYPE SOURCE DESTINATION [OPTION...]
bundle_mount() {
	bundle_edit '.mounts += [{type: $m[0], source: $m[1], destination: $m[2], options: $m[3:]}]' \
		--argjson m "$(json_array "$@")"
}

# bundle_bind SOURCE DESTINATION [OPTION...]
bundle_bind() {
	bundle_mount bind "$1" "$2" rbind "${@:3}"
}

# bundle_capabilities CAP...: adds to the bounding, effective and permitted sets.
bundle_capabilities() {
	bundle_edit '.process.capabilities[] += $more' --argjson more "$(json_array "$@")"
}

# A user namespace whose root is 100000 on the host, and owns the image.
bundle_user_namespace() {
	bundle_edit '.linux.namespaces += [{type: "user"}] |
		.linux[["uidMappings", "gidMappings"][]] = [{containerID: 0, hostID: 100000, size: 65536}]' &&
		chown -hR 100000:100000 "$BUNDLE/rootfs"
}

# bundle_unmount DESTINATION: drops the mounts at and below it.
bundle_unmount() {
	bundle_edit '.mounts |= map(select(.destination + "/" | startswith($top + "/") | not))' \
		--arg top "$1"
}

# task_run [COMMAND...]: in the foreground, with the task's output and exit status.
task_run() {
	bundle_command "$@" && fortrun run --bundle "$BUNDLE" "$ID"
}

# task_create [COMMAND...]: the task's output goes to $BED/$ID.out, and is shown if create fails.
task_create() {
	bundle_command "$@" || return 1
	fortrun create --bundle "$BUNDLE" --pid-file "$BED/$ID.pid" "$ID" \
		</dev/null >"$BED/$ID.out" 2>&1 && return 0
	task_output >&2
	return 1
}

# task_start [COMMAND...]: create and start.
task_start() {
	task_create "$@" && fortrun start "$ID"
}

task_exec() {
	fortrun exec "$ID" "$@"
}

# task_exec_process FILTER COMMAND...: executes the bundle's process, as FILTER changes it.
task_exec_process() {
	local file

	file=$(mktemp "$BED/process.XXXXXX")
	jq ".process | .args = \$command | $1" --argjson command "$(json_array "${@:2}")" \
		<"$BUNDLE/config.json" >"$file" && fortrun exec --process "$file" "$ID"
}

task_pid() {
	echo "$(<"$BED/$ID.pid")"
}

task_output() {
	cat "$BED/$ID.out"
}

task_status() {
	fortrun state "$ID" | jq -r .status
}

task_is() {
	[[ $(task_status) == "$1" ]]
}

# Waits until the task has stopped.
task_wait() {
	eventually process_has_ended "$(task_pid)" && eventually task_is stopped
}

task_delete() {
	fortrun delete --force "$ID"
}
