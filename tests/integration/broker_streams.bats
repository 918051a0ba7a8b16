#!/usr/bin/env bats
# Bodies as streams: HTTP/2, gRPC, WebSocket, server-sent events, uploads and cuts.

load ../support/helpers
load ../support/broker

@test "uploads and downloads pass between HTTP/1.1 and HTTP/2 in every pairing" {
	mock_start one
	one=$(mock_service one.example.test)
	peer_start two http2_service.py
	broker_start <<-EOF
		one: {$one, allow: ["GET /**", "PUT /**"]}
		two: {$(mock_service), allow: ["GET /**", "PUT /**"]}
	EOF
	head -c 3000000 /dev/urandom >"$BED/upload"
	digest=$(sha256sum <"$BED/upload")
	for host in one.example.test "$API"; do
		for version in 1.1 2; do
			run -0 curl_socket "--http$version" -o /dev/null -w '%{http_version} %{size_download}' \
				"https://$host/bytes/3000000"
			assert_output "$version 3000000"
			# With a length, and then without one.
			for source in "$BED/upload" -; do
				run -0 curl_socket "--http$version" -T "$source" "https://$host/echo" <"$BED/upload"
				assert_equal "$(jq -r .sha256 <<<"$output")  -" "$digest"
			done
		done
	done
	assert_equal "$(mock_requests .connection two | sort -u)" 1
}

@test "each stream of an HTTP/2 connection is judged, and trailers cross versions" {
	peer_start mock http2_service.py
	broker_start_api
	run -0 inside nghttp --multiply=40 --null-out --stat "https://$API/a" "https://$API/private/b"
	assert_equal "$(grep -c ' 200 .* /a$' <<<"$output") $(grep -c ' 403 .* /private/b$' <<<"$output")" "40 40"
	assert_equal "$(mock_requests '.headers[":path"]' | sort -u)" /a
	run -0 send_raw "GET /a HTTP/1.1\r\nHost: $API\r\nConnection: close\r\n\r\n"
	assert_line "HTTP/1.1 200 OK"
	assert_line "x-checksum: abc"
}

@test "gRPC works with and without TLS: streams, trailers, errors and a readable refusal" {
	credential_bearer token "$API" s3cret-value
	peer_start plain grpc_service.py plain
	plain=$MOCK_ADDRESS
	peer_start mock grpc_service.py
	broker_start <<-EOF
		api: {$(mock_service), credential: token, allow: ["POST /test.Echo/*"]}
		plain: {host: plain.example.test, scheme: http, address: "$plain", allow: ["POST /test.Echo/*"]}
	EOF
	for target in "$API:443" plain.example.test:80; do
		run -0 client call_grpc "$target"
		assert_contains "unary True {'x-cost': '3'}
chat ONE
chat TWO
chat [] OK
NOT_FOUND no such thing
PERMISSION_DENIED fortrun: policy broker does not allow \"POST /private/Call\""
	done
	assert_equal "$(mock_requests .metadata.authorization)" "Bearer s3cret-value"
}

@test "a WebSocket carries messages both ways, uncompressed and with the credential" {
	credential_bearer token "$API" s3cret-value
	peer_start mock websocket_service.py
	broker_start_api "credential: token"
	run -0 client call_websocket "wss://$API/chat"
	assert_output $'hello\n5 True\n3000000 True\nclosed 1000'
	assert_equal "$(mock_requests '.headers | [.authorization, .["sec-websocket-extensions"]]')" \
		'["Bearer s3cret-value",null]'
	assert_receipt '.detail == "opens a WebSocket"'
	run -1 client call_websocket "wss://$API/private/chat"
	assert_contains "HTTP 403"
}

@test "a server-sent event arrives before the next one is made" {
	mock_start
	credential_bearer token "$API" s3cret-value
	broker_start_api "credential: token"
	for version in 1.1 2; do
		background curl_socket -N "--http$version" "https://$API/events/2?gate=$BED/gate$version" \
			>"$BED/events$version"
		eventually grep -q "data: 0" "$BED/events$version"
		touch "$BED/gate$version"
		wait "$!"
		assert_equal "$(<"$BED/events$version")" $'data: 0\n\ndata: 1'
	done
}

@test "100 Continue comes only for a request that is allowed" {
	mock_start
	broker_start_api
	head -c 2000000 /dev/zero >"$BED/upload"
	for version in 1.1 2; do
		options=("--http$version" -i -H "Expect: 100-continue" --expect100-timeout 60
			-w '%{size_upload}' --data-binary "@$BED/upload")
		run -0 curl_socket "${options[@]}" "https://$API/open"
		assert_matches "^HTTP/$version 100.*served POST /open.2000000$"
		run -0 curl_socket "${options[@]}" "https://$API/private/x"
		assert_matches "^HTTP/$version 403.*"$'\n'"0$"
	done
}

@test "a client that sends a large body at once still hears its refusal" {
	mock_start
	broker_start_api
	head -c 20000000 /dev/zero >"$BED/upload"
	for version in 1.1 2; do
		run -0 curl_inside "--http$version" -H Expect: --data-binary "@$BED/upload" "https://$API/private/x"
		assert_contains 'denies "POST /private/x"'
	done
}

@test "an answer that is cut never looks complete" {
	mock_start one --routes "$SUPPORT/broker/odd_routes.py"
	one=$(mock_service one.example.test)
	peer_start two http2_service.py
	broker_start <<-EOF
		one: {$one, allow: ["GET /**"]}
		two: {$(mock_service), allow: ["GET /**"]}
	EOF
	raw="one.example.test/raw?text=HTTP/1.1+200+OK%0d%0a"
	for version in 1.1 2; do
		for url in "$API/cut" one.example.test/cut "${raw}Content-Length:+99%0d%0a%0d%0ahalf" "$raw%0d%0ahalf"; do
			run curl_socket "--http$version" "https://$url"
			assert_matches '^(18|56|92)$' "$status"
		done
		run -0 curl_socket "--http$version" "https://$raw%0d%0awhole&orderly=1"
		assert_output whole
	done
	run -18 curl_socket http://one.example.test/cut
	assert_contains "the first half"
	run -56 curl_inside --http1.0 http://one.example.test/cut
	assert_receipt '.kind == "response" and (.detail | test("its answer was cut"))'
}

@test "an upload that is cut never looks complete, and a task that leaves frees the service" {
	peer_start mock http2_service.py
	broker_start_api "inspect: off"
	curl_socket "http://$API/first"
	printf 'POST /half HTTP/1.1\r\nHost: %s\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n' "$API" >"$BED/half"
	FORT_BROKER=$SOCKET run -124 timeout 1 "$PROBE" raw <"$BED/half"
	eventually grep -q '"reset": 3' "$BED/mock.jsonl"
	refute_contains /half "$(mock_requests)"
	run -28 curl_socket --max-time 1 "http://$API/silent"
	eventually grep -q '"reset": 5' "$BED/mock.jsonl"
}

@test "only silence times out: a stream may last longer than the idle time-out" {
	mock_start
	broker_start_api "idle-timeout: 2s"
	background curl_socket -i "http://$API/silent" >"$BED/silent"
	trickle() {
		for _ in {1..12}; do
			echo x
			sleep 0.25
		done | curl_socket -T - "http://$API/slow"
	}
	run -0 trickle
	assert_output "served PUT /slow"
	eventually grep -q "502 .* nothing was sent or received for 2 s" "$BED/silent"
	assert_receipt '.kind == "response" and .reason == "service-timeout"'
}
