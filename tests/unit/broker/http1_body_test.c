#include "tests/unit/broker/testing.h"

#include "broker/http/http1_body.h"

static struct error err;

struct decoded {
	struct buffer body;
	int result;
	bool ended;
	size_t trailers, used;
};

/* Feeds the bytes in pieces of up to "largest", and then closes. */
static struct decoded decode(struct http1_body body, struct slice bytes, size_t largest)
{
	struct decoded decoded = { BUFFER_MAX(1 << 20) };
	struct stream *stream = stream_new();
	struct evbuffer *from = evbuffer_new();

	while (decoded.result == 0 && stream->in.state == FLOW_OPEN) {
		struct slice piece =
			slice_head(slice_from(bytes, decoded.used), 1 + random_below(largest));

		evbuffer_add(from, piece.ptr, piece.len);
		decoded.used += piece.len;
		decoded.result = http1_body_decode(&body, from, decoded.used == bytes.len,
						   &stream->arena, &stream->in, &err);
		assert_true(flow_len(&stream->in) < (size_t)2 * FLOW_WINDOW_BYTES);
		buffer_add(&decoded.body, bytes_peek(stream->in.body, SIZE_MAX));
		evbuffer_drain(stream->in.body, SIZE_MAX);
	}
	decoded.ended = stream->in.state == FLOW_ENDED;
	decoded.trailers = stream->in.trailers.count;
	decoded.used -= evbuffer_get_length(from);
	evbuffer_free(from);
	stream_close(&stream);
	return decoded;
}

static const struct http1_body chunked = { HTTP1_CHUNKED };
static const char sample[] = "5;a=b\r\nhello\r\n00A\r\n, chunked!\r\n0\r\nX: 1\r\nHost: h\r\n\r\n";

TEST(a_chunked_body_ends_at_its_last_byte_and_no_sooner)
{
	auto_arena struct arena arena = { 0 };
	struct decoded whole =
		decode(chunked, slice_of(arena_printf(&arena, "%sGET /", sample)), 1000);

	assert_true(whole.ended);
	assert_string_equal(buffer_text(&whole.body), "hello, chunked!");
	assert_int_equal(whole.trailers, 1);
	assert_int_equal(whole.used, strlen(sample));
	buffer_clear(&whole.body);
	for (size_t len = 0; len < strlen(sample); len++) {
		struct decoded part = decode(chunked, slice_head(slice_of(sample), len), 7);

		assert_false(part.ended);
		assert_int_equal(err.code, EPIPE);
		buffer_clear(&part.body);
	}
}

TEST(malformed_chunks_are_refused)
{
	auto_arena struct arena arena = { 0 };
	const char *const cases[] = {
		"1\na\r\n0\r\n\r\n",
		"1\r\na\n0\r\n\r\n",
		"1\r\nab\r\n0\r\n\r\n",
		"1 \r\na\r\n0\r\n\r\n",
		"0x1\r\na\r\n0\r\n\r\n",
		"-1\r\n",
		"\r\n",
		"1;a\rb\r\na\r\n0\r\n\r\n",
		"10000000000000001\r\na\r\n0\r\n\r\n",
		"8000000000000000\r\n",
		"0\r\n folded\r\n\r\n",
		arena_printf(&arena, "1;%0*d", HTTP1_MAX_CHUNK_LINE_BYTES, 0),
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct decoded decoded = decode(chunked, slice_of(cases[i]), 1000);

		assert_int_equal(decoded.result, -1);
		assert_int_equal(err.code, EBADMSG);
		buffer_clear(&decoded.body);
	}
}

TEST(the_verdict_does_not_depend_on_how_the_bytes_arrive)
{
	auto_buffer struct buffer text = BUFFER_MAX(1024);
	size_t whole_bodies = 0;

	for (int round = 0; round < 10000; round++) {
		mutate(&text, slice_of(sample));

		struct decoded at_once = decode(chunked, buffer_slice(&text), 100000);
		struct decoded dripped = decode(chunked, buffer_slice(&text), 3);

		assert_int_equal(at_once.ended, dripped.ended);
		assert_true(slice_equal(buffer_slice(&at_once.body), buffer_slice(&dripped.body)));
		assert_true(!at_once.ended || at_once.used == dripped.used);
		whole_bodies += at_once.ended;
		buffer_clear(&at_once.body);
		buffer_clear(&dripped.body);
	}
	assert_in_range(whole_bodies, 1000, 9000);
}

/* Sends the bytes in random pieces, and leaves the flow in "last". */
static int encode(struct http1_body body, struct slice bytes, enum flow_state last,
		  struct buffer *wire)
{
	struct stream *stream = stream_new();
	struct evbuffer *to = evbuffer_new();
	int result = 0;

	while (result == 0 && !body.finished) {
		struct slice piece = slice_head(bytes, random_below(50000));

		bytes = slice_from(bytes, piece.len);
		evbuffer_add(stream->out.body, piece.ptr, piece.len);
		stream->out.state = bytes.len ? FLOW_OPEN : last;
		result = http1_body_encode(&body, &stream->out, to, &err);
		buffer_add(wire, bytes_peek(to, SIZE_MAX));
		evbuffer_drain(to, SIZE_MAX);
	}
	evbuffer_free(to);
	stream_close(&stream);
	return result;
}

TEST(a_whole_body_comes_through_and_a_cut_one_never_looks_whole)
{
	static char noise[200000];

	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = "0\r\nx"[random_below(4)];
	for (int round = 0; round < 400; round++) {
		auto_buffer struct buffer wire = BUFFER_MAX(1 << 20);
		struct slice bytes = { noise, random_below(round % 8 < 4 ? 20 : sizeof(noise)) };
		bool cut = round % 2;
		struct http1_body body =
			round % 4 < 2 ? chunked
				      : (struct http1_body){ HTTP1_LENGTH, bytes.len + cut };

		assert_int_equal(encode(body, bytes, cut ? FLOW_CUT : FLOW_ENDED, &wire),
				 cut ? -1 : 0);

		struct decoded decoded = decode(body, buffer_slice(&wire), 100000);

		assert_int_equal(decoded.ended, !cut);
		assert_true(slice_equal(buffer_slice(&decoded.body), bytes));
		buffer_clear(&decoded.body);
	}
}

TEST(no_byte_past_a_stated_length_is_sent)
{
	auto_buffer struct buffer wire = BUFFER_MAX(100);

	assert_int_equal(
		encode((struct http1_body){ HTTP1_LENGTH, 3 }, SLICE("four"), FLOW_ENDED, &wire),
		-1);
	assert_true(wire.len <= 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_chunked_body_ends_at_its_last_byte_and_no_sooner),
		cmocka_unit_test(malformed_chunks_are_refused),
		cmocka_unit_test(the_verdict_does_not_depend_on_how_the_bytes_arrive),
		cmocka_unit_test(a_whole_body_comes_through_and_a_cut_one_never_looks_whole),
		cmocka_unit_test(no_byte_past_a_stated_length_is_sent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
