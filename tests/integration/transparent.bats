#!/usr/bin/env bats
# The network and the trust stores that a task with services finds around it.

load ../support/helpers

setup() {
	bed_open
	mock_start
	policy_use api <<<"services: {api: {$(mock_service), allow: [GET /**]}}"
	bundle_make curl
}

# image_file PATH: puts standard input into the image.
image_file() {
	mkdir -p "$ROOTFS${1%/*}"
	cat >"$ROOTFS$1"
}

@test "a name that is not allowed gets a readable 403 on any port" {
	run -0 task_run curl -sS https://api.example.test/a
	assert_output "served GET /a"
	for url in https://other.example.test{,:8443} http://other.example.test:3000; do
		run -0 task_run curl -sSi --http1.1 "$url"
		assert_matches "^HTTP/1.1 403 .*other\.example\.test"
	done
	refute_receipt '.kind == "connect"'
}

@test "the task's own servers work beside the broker, on 80 and 443 too" {
	run -0 task_run sh -ec '
		mkdir /tmp/www; echo own >/tmp/www/index.html
		for port in 80 443 8080; do
			httpd -p 0.0.0.0:$port -h /tmp/www
			curl -sS http://localhost:$port/
		done
		curl -sS http://api.example.test/a https://api.example.test/b'
	assert_output $'own\nown\nown\nserved GET /a\nserved GET /b'
}

@test "without BPF the policy's ports still lead to the broker, and localhost to the task" {
	# BPF needs privileges on the host, which a container with a user namespace does not have.
	chown -hR 100000:100000 "$ROOTFS"
	bundle_edit '.linux += {uidMappings: $map, gidMappings: $map} | .linux.namespaces += [{type: "user"}]' \
		--argjson map '[{"containerID": 0, "hostID": 100000, "size": 65536}]'
	run -0 task_run sh -c '
		curl -sS http://api.example.test/a https://api.example.test/b
		probe listen 127.0.0.1 443; probe listen 0.0.0.0 8080; probe listen 0.0.0.0 443; true'
	assert_output $'served GET /a\nserved GET /b\nlisten: ok\nlisten: ok\nlisten: EADDRINUSE'
}

@test "each distribution's bundle gains the authority once, and the image keeps its own" {
	local fedora=/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem path

	image_file /etc/ssl/certs/ca-certificates.crt <"$MOCK_CA"
	ln -s certs/ca-certificates.crt "$ROOTFS/etc/ssl/cert.pem"
	printf '%s' "$(<"$MOCK_CA")" | image_file "$fedora"
	mkdir -p "$ROOTFS"/etc/pki/{tls/certs,ca-trust/source/anchors}
	ln -s "$fedora" "$ROOTFS/etc/pki/tls/certs/ca-bundle.crt"
	task_start sleep 600
	for path in /etc/ssl/cert.pem /etc/pki/tls/certs/ca-bundle.crt /run/fort/ca-bundle.pem; do
		run -0 task_exec env -i curl -sS --cacert "$path" https://api.example.test/a
		run -0 task_exec grep -c '^-----BEGIN CERTIFICATE-----$' "$path"
		assert_output 2
	done
	run -0 task_exec cmp /etc/pki/ca-trust/source/anchors/fortrun.pem /run/fort/ca.pem
	run -1 task_exec sh -c 'grep PRIVATE /run/fort/ca*'
	cmp "$MOCK_CA" "$ROOTFS/etc/ssl/certs/ca-certificates.crt"
}

@test "an OpenSSL that has only a folder of hashed names finds the authority there" {
	local get=(env -i curl -sS --cacert /etc/own.pem --capath /usr/lib/ssl/certs https://api.example.test/a)

	image_file /etc/own.pem <"$MOCK_CA"
	run -60 task_run "${get[@]}"
	mkdir -p "$ROOTFS/usr/lib/ssl"
	ln -s /etc/ssl/certs "$ROOTFS/usr/lib/ssl/certs"
	run -0 task_run "${get[@]}"
	assert_output "served GET /a"
}

@test "an image with no trust store, or with strange files in their place, works by the variables" {
	rm "$ROOTFS/etc/ssl/certs/ca-certificates.crt"
	mkfifo "$ROOTFS/etc/ssl/cert.pem"
	ln -s /dev/zero "$ROOTFS/etc/ssl/ca-bundle.pem"
	image_file /etc/ssl/certs/java/cacerts <<<"no key store"
	run -0 task_run sh -c 'curl -sS https://api.example.test/a; cat /etc/ssl/certs/java/cacerts'
	assert_output $'served GET /a\nno key store'
}

@test "a trust store past the limit stops the start, by name" {
	truncate --size 8G "$ROOTFS/etc/ssl/certs/ca-certificates.crt"
	run ! task_run true
	assert_contains /etc/ssl/certs/ca-certificates.crt
	assert_no_leftovers
}

@test "a task without services gets no address and no authority" {
	confined
	run -0 task_run sh -c 'ls /run/fort; ip address; env'
	refute_contains ca.pem
	refute_contains 198.18
}
