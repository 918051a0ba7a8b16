#!/usr/bin/env bats
# fortctl setup podman, doctor and secret set.

load ../support/helpers

# on_host COMMAND...: runs it where /etc/containers is the bed's, so Podman reads real drop-ins.
on_host() {
	mkdir -p "$BED/etc"
	cp -n /etc/containers/policy.json "$BED/etc/"
	# shellcheck disable=SC2016 # expanded by the inner shell
	env -u CONTAINERS_CONF CONTAINERS_STORAGE_CONF="$BED/podman/storage.conf" \
		unshare --mount sh -c 'mount --bind "$0" /etc/containers && exec "$@"' "$BED/etc" "$@" 3>&-
}

fortctl_on_host() {
	on_host "$PROGRAMS/fortctl" --config-dir "$CONFIG" "$@"
}

# The administrator's own containers.conf, with these annotations.
host_configure() {
	mkdir -p "$BED/etc"
	podman_settings "$BED/podman" | sed -e '/fortrun/d' -e "1a annotations = [$1]" \
		>"$BED/etc/containers.conf"
}

status_of() {
	jq -r --arg id "$1" 'select(.id == $id) | .status' <<<"$output"
}

doctor() {
	run --separate-stderr on_host "$@" "$PROGRAMS/fortctl" --config-dir "$CONFIG" doctor --json
	assert_equal "$(jq 'select(.status == "failed" and .fix == null)' <<<"$output")" ""
}

# A user without a passwd entry, with a home in the bed.
as_user() {
	mkdir -p "$BED/home"
	cp "$PROGRAMS/fortctl" "$BED/bin/"
	chown 54321 "$BED/home"
	on_host env -u XDG_CONFIG_HOME HOME="$BED/home" \
		setpriv --reuid 54321 --regid 54321 --clear-groups "$BED/bin/fortctl" "$@"
}

@test "the drop-in beats an image's annotations, loses to --annotation and keeps the host's" {
	annotations() {
		on_host podman inspect "$(on_host podman create --network=none "$@" localhost/sly true)" |
			jq -c '.[0].Config.Annotations | [.["fort.policy"], .["fort.agent"], .team]'
	}
	mkdir "$BED/root"
	image_make localhost/sly "$BED/root" fort.policy=open fort.agent=image
	host_configure '"team=blue"'
	assert_equal "$(annotations)" '["open","image","blue"]'

	run -0 fortctl_on_host setup podman
	assert_equal "$(annotations --runtime=fortrun --annotation fort.agent=user)" '["","user","blue"]'
}

@test "setup is idempotent, and its files have the right modes under any umask" {
	umask 077
	run -0 fortctl_on_host setup podman
	local drop_in=$BED/etc/containers.conf.d/zz-fortrun.conf before
	before=$(<"$drop_in")
	assert_equal "$(stat -c %a "$CONFIG/guard" "$drop_in" "${drop_in%/*}" | xargs)" "600 644 755"
	grep -qF "\"fort.guard=$(<"$CONFIG/guard")\"" "$drop_in"

	run -0 fortctl_on_host setup podman --json
	assert_equal "$(jq -r .state <<<"$output" | sort -u)" unchanged
	run -0 fortctl_on_host setup podman --print
	assert_output "$before"
}

@test "the administrator's annotations are kept wherever they are, and go when their source does" {
	local drop_in=$BED/etc/containers.conf.d/zz-fortrun.conf

	host_configure '"old=1", "fort.policy=strict"'
	run -0 fortctl_on_host setup podman
	assert_equal "$(grep -o '"fort.policy=.*"' "$drop_in")" '"fort.policy=strict"'
	sed -i 's/^annotations = \[/& "added=2",/' "$drop_in"
	host_configure '"new=3"'
	doctor
	assert_equal "$(status_of podman-guard)" warning

	run -0 fortctl_on_host setup podman
	assert_equal "$(grep -Eo '"(old|added|new|fort.policy)=.*"' "$drop_in" | xargs)" \
		"added=2 new=3 fort.policy="
}

@test "setup overwrites no other file, and names a drop-in that would undo it" {
	host_configure ""
	run -1 fortctl_on_host setup podman --output "$BED/etc/containers.conf"
	assert_contains "was not written by this command"
	mkdir "$BED/etc/containers.conf.d"
	printf '[containers]\nannotations = []\n' >"$BED/etc/containers.conf.d/zzz.conf"
	run -1 fortctl_on_host setup podman
	assert_contains "zzz.conf later"
}

@test "--output leaves the host alone, and the wrapper carries an awkward --config-dir" {
	local dir="$BED/it's \$(a) \"folder\""

	cp "$PROGRAMS/fortctl" "$BED/bin/"
	printf '#!/bin/sh\nprintf "%%s|" "$@"\n' >"$BED/bin/fortrun"
	run -0 on_host "$BED/bin/fortctl" --config-dir "$dir" setup podman --output "$BED/out/"
	[[ ! -e $BED/etc/containers.conf.d ]]
	run -0 "$(/usr/bin/python3 -c 'import sys, tomllib
print(tomllib.load(sys.stdin.buffer)["engine"]["runtimes"]["fortrun"][0])' \
		<"$BED/out/zz-fortrun.conf")" state "a b"
	assert_output "--config-dir|$dir|state|a b|"
}

@test "a user's set-up goes to their home, and its guard replaces the system's" {
	run -0 fortctl_on_host setup podman
	run -0 as_user setup podman
	refute_contains wrapper
	assert_equal "$(grep -o 'fort.guard=[0-9a-f]*' "$BED"/home/.config/containers/*.d/*.conf)" \
		"fort.guard=$(<"$BED/home/.config/fortrun/guard")"
}

@test "doctor passes after set-up, and not before" {
	doctor
	assert_status 1
	assert_equal "$(status_of podman-runtime) $(status_of podman-guard)" "failed failed"
	run -0 fortctl_on_host setup podman
	doctor
	assert_success
	echo other >"$CONFIG/guard"
	doctor
	assert_equal "$(status_of podman-guard)" failed
}

@test "doctor names each layer that the kernel lacks" {
	local check call

	doctor setarch --uname-2.6
	assert_equal "$(status_of kernel)" failed
	for check in landlock:landlock_create_ruleset seccomp:seccomp idmap:mount_setattr; do
		call=${check#*:}
		doctor env ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e "inject=$call:error=ENOSYS"
		assert_equal "$(status_of "${check%:*}")" failed
	done
	# shellcheck disable=SC2016 # expanded by the inner shell
	doctor sh -c 'mount -t tmpfs none /sys/fs/cgroup && exec "$0" "$@"'
	assert_equal "$(status_of cgroups) $(status_of kernel)" "failed ok"
}

@test "doctor finds a missing secret, an open data folder, a bad policy and a bad configuration" {
	credential_bearer token api.example.test value
	rm "$CONFIG/secrets/token"
	mkdir -m 777 "$DATA"
	policy_write default <<<'sandbx: {}'
	doctor
	assert_equal "$(status_of credentials) $(status_of data-folder) $(status_of policy)" \
		"failed failed failed"
	assert_contains "fortctl secret set token"
	echo 'datadir: /x' >>"$CONFIG/fortrun.yaml"
	doctor
	assert_equal "$(status_of configuration) $(status_of policy) $(status_of kernel)" \
		"failed skipped ok"
}

@test "secret set replaces the credential's file, and keeps it when the input is bad" {
	local file=$CONFIG/secrets/token

	credential_bearer token api.example.test old
	chmod 644 "$file"
	run -0 fortctl secret set token <<<$'\xef\xbb\xbfnew-value\r'
	refute_contains new-value
	assert_equal "$(<"$file") $(stat -c %a "$file")" "new-value 600"

	run -1 fortctl secret set token </dev/null
	run -1 fortctl secret set token </dev/zero
	assert_contains "limit of 65536 bytes"
	run -2 fortctl secret set token typed-value
	refute_contains typed-value
	run -1 fortctl secret set tokn <<<value
	assert_contains 'the nearest is "token"'
	assert_equal "$(<"$file") $(ls "${file%/*}")" "new-value token"
}

@test "secret set asks which of several secrets, and refuses one that a command gives" {
	credential_write cloud <<-EOF
		hosts: [s3.example.test]
		aws: {region: r, service: s3, access-key-id: {command: [/bin/true]},
		  secret-access-key: {file: new/key}}
	EOF
	run -1 fortctl secret set cloud <<<value
	assert_contains "--part access-key-id or secret-access-key"
	run -1 fortctl secret set cloud --part access-key-id <<<value
	assert_contains "comes from a command"
	run -0 fortctl secret set cloud --part secret-access-key <<<value
	assert_equal "$(<"$CONFIG/new/key") $(stat -c %a "$CONFIG/new")" "value 700"
}

@test "a secret typed at a terminal is not echoed" {
	credential_bearer token api.example.test old
	type_secret() {
		eventually grep -qs "Secret for token" "$BED/screen"
		echo typed-value
		eventually grep -qs written "$BED/screen"
	}
	type_secret | script -qfec "$PROGRAMS/fortctl --config-dir $CONFIG secret set token" \
		"$BED/screen" >/dev/null
	assert_equal "$(<"$CONFIG/secrets/token")" typed-value
	run -1 grep typed-value "$BED/screen"
}
