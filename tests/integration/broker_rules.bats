#!/usr/bin/env bats
# GraphQL rules, presets and "policy suggest", with curl in a task under Podman.

load ../support/helpers

setup() {
	bed_open
	mock_start
}

# The task runs the shell script on standard input. Its "ask" prints a request's status and answer.
task_script() {
	podman_run --rm "$CURL_IMAGE" sh -c "ask() {
		curl -gsS --path-as-is -o /tmp/answer -w '%{http_code} ' \"\$@\"; head -n1 /tmp/answer; }
		$(cat)"
}

statuses() {
	cut -d' ' -f1 <<<"$output" | xargs
}

graphql_requests() {
	task_script <<-'EOF'
		post() { ask https://api.example.test/graphql -H 'Content-Type: application/json' "$@"; }
		post -d '{"query": "{ viewer { login } }"}'
		ask 'https://api.example.test/graphql?query=%7Bviewer%7Blogin%7D%7D'
		post -d '{"query": "mutation { addComment(body: \"} deleteRepo {\") { id } }"}'
		post -d '{"query": "mutation addComment { addComment: deleteRepo { id } }"}'
		post -d '[{"query": "{a}"}, {"query": "mutation {...F} fragment F on M {deleteRepo}"}]'
		echo '{"query": "mutation { deleteRepo }"}' | gzip |
			post -H 'Content-Encoding: gzip' -H 'Transfer-Encoding: chunked' --data-binary @-
		post -d '{"extensions": {"persistedQuery": {"version": 1, "sha256Hash": "00"}}}'
		ask https://api.example.test/api/graphql -d '{"query": "mutation { deleteRepo }"}'
	EOF
}

@test "a mutation is judged by its field, though an HTTP rule alone would let each through" {
	policy_use api <<-EOF
		services:
		  api: {$(mock_service), allow: ["* /**", graphql query, graphql mutation addComment]}
	EOF
	run -0 graphql_requests
	assert_equal "$(statuses)" "200 200 200 403 403 403 403 403"
	assert_contains 'policy api does not allow "graphql mutation deleteRepo"'
	assert_contains "a persisted query cannot be judged"
	assert_equal "$(mock_requests .method | xargs)" "POST GET POST"
	assert_receipt '.target == "graphql mutation https://api.example.test/graphql deleteRepo"'

	policy_use api <<<"services: {api: {$(mock_service), allow: ['* /**']}}"
	run -0 graphql_requests
	assert_equal "$(statuses)" "200 200 200 200 200 200 200 200"
}

@test "a preset downloads from a mirror, without the task's token, and cannot publish" {
	policy_use build <<-EOF
		use: [npm]
		mirrors:
		  npm: {$(mock_service mirror.example.test), prefix: /npm}
	EOF
	run -0 task_script <<-'EOF'
		ask https://mirror.example.test/npm/@acme%2fkit -H 'Authorization: Bearer theirs'
		ask https://mirror.example.test/npm/kit -X PUT -d '{}'
		ask https://mirror.example.test/admin
	EOF
	assert_equal "$(statuses)" "200 403 403"
	assert_contains "preset npm allows downloads only"
	assert_equal "$(mock_requests '[.target, .headers.authorization]')" '["/npm/@acme%2Fkit",null]'
}

@test "the suggested rules allow what was refused, and a star in a target is no wildcard" {
	local requests='ask https://api.example.test/drafts -d x
		ask "https://api.example.test/**"
		ask "https://api.example.test/a\"],\"GET%20/**"'

	policy_use api <<<"services: {api: {$(mock_service)}}"
	run -0 task_script <<<"$requests"
	assert_equal "$(statuses)" "403 403 403"

	run -0 fortctl policy suggest "$(receipts '.kind == "start"' .task)"
	assert_line '      - "POST /drafts"'
	assert_line '      - "GET /%2A%2A"'
	printf '%s\n    address: %s\n    ca: %s\n' "$output" "$MOCK_ADDRESS" "$MOCK_CA" | policy_write api
	run -0 task_script <<<"$requests; ask https://api.example.test/other"
	assert_equal "$(statuses)" "200 200 200 403"
}

# The same requests, with this as a field's name.
field_requests() {
	task_script <<-EOF
		url=https://api.example.test/a
		ask "\$url?x=1&$1=DELETE" -d x
		ask "\$url?x=1;%5F$1=DELETE"
		ask \$url -d 'x=1&$1=DELETE'
		ask \$url -d '.$1[]=DELETE' -H 'Content-Type: Application/X-WWW-Form-Urlencoded; a=b'
		(seq 300000 | tr -d '\n' | tr 0-9 x; echo '&$1=DELETE') |
			ask \$url -H 'Transfer-Encoding: chunked' -H Content-Type: --data-binary @-
		ask \$url -F x=1 -F $1=DELETE
		echo '<input name="$1">' | ask \$url -F page=@-
		ask \$url -d 'method=a&payment_method=b&x=$1'
	EOF
}

@test "a field that names another method is refused, in a query and in a form" {
	policy_use api <<<"services: {api: {$(mock_service), allow: ['GET /a', 'POST /a']}}"
	run -0 field_requests _method
	assert_equal "$(statuses)" "403 403 403 403 403 403 200 200"
	assert_equal "$(mock_requests .method | xargs)" "POST POST"
	assert_receipt '.reason == "override"'

	run -0 field_requests _other
	assert_equal "$(statuses)" "200 200 200 200 200 200 200 200"
}

@test "a header's look-alike is treated as the header" {
	policy_use api <<<"services: {api: {$(mock_service), allow: ['POST /a']}}"
	run -0 task_script <<-'EOF'
		ask https://api.example.test/a -d x -H 'X.HTTP.Method.Override: DELETE'
		ask https://api.example.test/a -d x -H 'Content_Type: a/b' -H 'Proxy: a' \
			-H 'X_Forwarded_Prefix: /b' -H 'X_Other: kept'
	EOF
	assert_equal "$(statuses)" "403 200"
	assert_equal "$(mock_requests '.headers | keys[]' | xargs)" \
		"accept content-length content-type host user-agent x_other"
}

laden_downloads() {
	task_script <<-'EOF'
		url=https://mirror.example.test/kit
		ask $url -X GET -d data
		ask $url -X GET -d data --http1.1 -H 'Transfer-Encoding: chunked'
		ask $url --http1.1 -H 'Connection: Upgrade' -H 'Upgrade: websocket' -H 'Sec-WebSocket-Key: a'
		ask $url -H 'Referer: https://data.test/' -H 'If-None-Match: "a"'
	EOF
}

@test "a preset's download carries no body, upgrade or other header, though a service's may" {
	policy_use build <<-EOF
		use: [npm]
		mirrors: {npm: {$(mock_service mirror.example.test)}}
	EOF
	run -0 laden_downloads
	assert_equal "$(statuses)" "403 403 403 200"
	assert_equal "$(mock_requests '.headers | keys[]' | xargs)" "accept host if-none-match user-agent"

	policy_use build <<<"services: {npm: {$(mock_service mirror.example.test), allow: ['GET /*']}}"
	run -0 laden_downloads
	assert_equal "$(statuses)" "200 200 200 200"
	assert_equal "$(mock_requests '.headers.referer // empty')" https://data.test/
}
