#!/usr/bin/env bats
# What is too large, too slow or too many gets a clear refusal, while other requests go on.

load ../support/helpers
load ../support/broker

@test "a download of 1 GB passes in constant memory, though its reader is slow to start" {
	mock_start
	broker_start_api
	curl_socket --http1.1 -o /dev/null "https://$API/bytes/1000000"
	before=$(broker_status VmHWM)
	count=$(curl_socket --http1.1 "https://$API/bytes/1000000000" | { sleep 1 && wc -c; })
	assert_equal "$count" 1000000000
	broker_is_sanitized || (($(broker_status VmHWM) - before < 4096))
}

@test "over HTTP/2 too, a service is held back to its reader's pace" {
	peer_start mock http2_service.py
	broker_start_api
	curl_socket --http2 -o /dev/null "https://$API/bytes/1000000"
	before=$(broker_status VmHWM)
	count=$(curl_socket --http2 "https://$API/bytes/60000000" | { sleep 1 && wc -c; })
	assert_equal "$count" 60000000
	broker_is_sanitized || (($(broker_status VmHWM) - before < 8192))
}

@test "oversized headers get a 431, and large ones pass" {
	mock_start
	broker_start_api
	for size in 10000 25000; do
		for name in a b c; do
			printf 'X-%s: %0*d\n' "$name" "$size" 0
		done >"$BED/headers$size"
	done
	printf 'X-%d: 1\n' {1..300} >"$BED/many"
	run -0 curl_socket -H "@$BED/headers10000" "http://$API/large"
	assert_output "served GET /large"
	run -0 curl_socket -i -H "@$BED/headers25000" "http://$API/"
	assert_contains "431 fortrun: the request has headers of more than 64 KiB"
	for version in 1.1 2; do
		run -0 curl_socket "--http$version" -H "@$BED/many" "https://$API/"
		assert_output "fortrun: the request has more than 256 headers"
	done
}

@test "of 1,000 idle connections the oldest are told to go, and a request still passes" {
	mock_start
	broker_start_api
	run -0 client crowd "$SOCKET" 1000 "GET / HT" curl -sS --unix-socket "$SOCKET" "http://$API/passes"
	assert_line "served GET /passes"
	assert_matches "[0-9]+ HTTP/1.1 503 fortrun: the broker keeps at most [0-9]+ connections"
	assert_receipt '.reason == "overloaded"'
}

@test "of 1,000 requests at once the excess gets a 503, and afterwards all is well" {
	peer_start mock http2_service.py
	broker_start_api
	curl_socket "http://$API/first"
	run -0 client crowd "$SOCKET" 1000 "GET /silent HTTP/1.1"$'\r\n'"Host: $API"$'\r\n\r\n' \
		curl -sS --unix-socket "$SOCKET" "http://$API/last"
	assert_matches "[0-9]+ HTTP/1.1 503 fortrun: the broker serves at most [0-9]+ requests at once"
	eventually curl_socket --fail "http://$API/after"
	has_few_descriptors() {
		(($(find "/proc/$(broker_pid)/fd" | wc -l) < 80))
	}
	eventually has_few_descriptors
}

@test "a slow client and a silent service are each given up after 30 s, while others go on" {
	peer_start silent tcp_service.py silent
	silent=$(mock_service silent.example.test)
	mock_start
	broker_start <<-EOF
		api: {$(mock_service), allow: ["GET /**"]}
		silent: {$silent, allow: ["GET /**"]}
	EOF
	background curl_socket -i http://silent.example.test/ >"$BED/silent"
	background send_raw "GET / HTTP/1.1\r\nHost: $API\r\nX-Slow: " >"$BED/slow"
	eventually has_requests silent
	run -0 curl_socket "http://$API/meanwhile"
	assert_output "served GET /meanwhile"
	FORT_PATIENCE=60 eventually grep -q "408 fortrun: .* did not arrive within 30 s" "$BED/slow"
	eventually grep -q "502 fortrun: .* no connection within 30 s" "$BED/silent"
}
