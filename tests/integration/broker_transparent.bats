#!/usr/bin/env bats
# What the broker serves inside the task's network: names, TLS on any port, and tcp services.

load ../support/helpers
load ../support/broker

@test "a denied name resolves, and gets a readable 403 inside TLS on any port" {
	mock_start
	broker_start_api
	run -0 curl_inside "https://$API/a" "http://$API/b"
	assert_output $'served GET /a\nserved GET /b'
	for host in evil.example.test "$API:8443"; do
		run -0 curl_inside "https://$host/"
		assert_contains "fortrun: policy broker has no service for $host"
		assert_receipt ".target == \"GET https://$host/\" and .outcome == \"denied\""
	done
}

@test "certificates pass strict checks, for a long name and an address too" {
	mock_start
	broker_start_api
	long=$(printf 'a%.0s' {1..63}).example.test
	for host in "$API" "$long"; do
		run -0 client call_strictly "$host"
		assert_output "(('DNS', '$host'),)"
	done
	run -0 client call_strictly 192.0.2.1 192.0.2.1:443
	assert_output "(('IP Address', '192.0.2.1'),)"
}

@test "a client that distrusts the authority leaves a receipt that says so" {
	mock_start
	broker_start_api
	run -60 curl_inside --cacert "$MOCK_CA" "https://$API/"
	assert_receipt ".reason == \"tls\" and .target == \"tls $API\" and (.detail | test(\"trust\"))"
}

@test "DNS gives made-up addresses over UDP and TCP, and no other record" {
	names_start "$API=127.0.0.1"
	broker_start <<<"api: {host: $API, allow: [\"GET /**\"]}"
	for transport in udp tcp; do
		run -0 client ask "$transport" 1 "$API" evil.example.test 'no host.test'
		assert_output $'0 198.18.0.2\n0 198.18.0.2\n3 none'
		for type in 28 16; do
			run -0 client ask "$transport" "$type" "$API"
			assert_output "0 none"
		done
	done
	assert_equal "$(mock_requests . names)" ""
}

@test "DNS receipts come once a name, and keep no data that a name carries" {
	broker_start <<-EOF
		api: {host: $API, allow: ["GET /**"]}
		cdn: {host: "*.cdn.test", allow: ["GET /**"]}
	EOF
	client ask udp 1 "$API" "$API" marker.cdn.test marker{1,2}.x.evil.test \
		markermarkermarkermarker1.evil.test typo.example.test last.test
	assert_receipt '.target == "last.test"'
	assert_equal "$(receipts '.kind == "dns"' '"\(.outcome) \(.target)"')" "allowed $API
allowed *.cdn.test
denied *.x.evil.test
denied *.evil.test
denied typo.example.test
denied last.test"
	client ask udp 1 name{1..400}.test >/dev/null
	assert_receipt '.kind == "dns" and .target == "*"'
	refute_receipt '.target == "name400.test"'
}

@test "a tcp service passes bytes both ways, and its receipt says that they are uninspected" {
	peer_start db tcp_service.py
	broker_start <<<"db: {host: \"db.example.test:5432\", scheme: tcp, address: \"$MOCK_ADDRESS\"}"
	run -0 client call_tcp db.example.test 5432
	assert_output $'hello\nTrue'
	run -0 client call_tcp fort 80 db.example.test:5432
	assert_output $'hello\nTrue'
	assert_receipt '.kind == "connect" and .outcome == "allowed" and .service == "db" and
		.target == "tcp db.example.test:5432" and (.detail | startswith("uninspected"))'

	run -0 client say db.example.test 22 $'SSH-2.0-test\r\n'
	assert_contains "fortrun: policy broker has no tcp service for db.example.test:22"
	assert_receipt '.kind == "connect" and .outcome == "denied" and .target == "tcp db.example.test:22"'
	inside "$PROBE" connect 198.18.0.2 3306
	assert_receipt '.outcome == "denied" and .target == "tcp 198.18.0.2:3306"'
	assert_equal "$(mock_requests .connection db | xargs)" "1 2"

	kill "$MOCK_PID"
	eventually process_has_ended "$MOCK_PID"
	run -0 send_raw "CONNECT db.example.test:5432 HTTP/1.1\r\n\r\n"
	assert_contains "HTTP/1.1 502 fortrun: the request was allowed, but service db failed"
}
