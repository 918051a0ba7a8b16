#!/usr/bin/env bats
# buildah, which calls the runtime without conmon. Builds write to the root, so they run unconfined.

load ../support/helpers

setup() {
	bed_open
	unconfined
	OPTIONS=(--runtime "$RUNTIME" --isolation oci --network none)
	FROM=(--pull-never --cgroup-parent "$CGROUP/$ID" --ulimit nofile=4096 --ulimit nproc=8192)
}

@test "buildah run changes the working container, and passes on input and the exit status" {
	container=$(buildah from "${FROM[@]}" "$IMAGE")
	buildah run "${OPTIONS[@]}" "$container" -- sh -c 'cat >/note' <<<written
	run -0 buildah run "${OPTIONS[@]}" "$container" -- cat /note
	assert_output written
	run -9 buildah run "${OPTIONS[@]}" "$container" -- sh -c 'exit 9'
	run -0 buildah run "${OPTIONS[@]}" --user 1000:1000 --terminal "$container" -- sh -c 'id -u; tty'
	assert_output $'1000\r\n/dev/pts/0\r'
	assert_equal "$(bed_containers)$(bed_processes)" ""
}

@test "buildah bud builds an image that then runs confined" {
	echo copied >"$WORK/file"
	cat >"$WORK/Containerfile" <<-EOF
		FROM $IMAGE
		COPY file /app/
		WORKDIR /app
		RUN cat file >result && mkdir -m 777 out
		USER 1000
		RUN id -u >out/user
		CMD ["cat", "result", "out/user"]
	EOF
	buildah bud "${OPTIONS[@]}" "${FROM[@]}" --tag localhost/built "$WORK"
	confined
	run -0 podman_run --rm localhost/built
	assert_output $'copied\n1000'
}

@test "a step that fails stops buildah bud" {
	printf 'FROM %s\nRUN exit 3\n' "$IMAGE" >"$WORK/Containerfile"
	run ! buildah bud "${OPTIONS[@]}" "${FROM[@]}" "$WORK"
	assert_contains "exit status 3"
}

@test "a build step under the default policy cannot change the image" {
	container=$(buildah from "${FROM[@]}" "$IMAGE")
	confined
	run -1 buildah run "${OPTIONS[@]}" "$container" -- probe write /note
	assert_matches 'write: (EROFS|EACCES)'
}
