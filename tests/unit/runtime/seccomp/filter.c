#include "tests/unit/runtime/seccomp/filter.h"

#include "lib/json.h"

int profile_try(struct arena *arena, const char *json, struct spec_seccomp **out, struct error *err)
{
	const struct node *root;

	if (json_parse(arena, "profile", slice_of(json), &root, err) < 0)
		return -1;
	return spec_read_seccomp(&(struct reading){ arena }, root, out, err);
}

struct spec_seccomp *profile_from(struct arena *arena, const char *json)
{
	struct spec_seccomp *profile = NULL;
	struct error err;

	if (profile_try(arena, json, &profile, &err) < 0)
		fail_msg("%s", err.text);
	return profile;
}

/* Knows just the instructions that the kernel's action cache can follow. */
struct filter_run filter_run(const struct sock_fprog *program, const struct seccomp_data *call)
{
	struct filter_run run = { 0 };
	uint32_t word = 0;

	for (size_t at = 0; at < program->len; at++, run.steps++) {
		struct sock_filter op = program->filter[at];

		switch (op.code) {
		case BPF_LD | BPF_W | BPF_ABS:
			assert_true(op.k % 4 == 0 && op.k < sizeof(*call));
			memcpy(&word, (const char *)call + op.k, sizeof(word));
			run.saw_arguments |= op.k > offsetof(struct seccomp_data, arch);
			break;
		case BPF_ALU | BPF_AND | BPF_K:
			word &= op.k;
			break;
		case BPF_JMP | BPF_JA:
			at += op.k;
			break;
		case BPF_JMP | BPF_JEQ | BPF_K:
			at += word == op.k ? op.jt : op.jf;
			break;
		case BPF_JMP | BPF_JGT | BPF_K:
			at += word > op.k ? op.jt : op.jf;
			break;
		case BPF_JMP | BPF_JGE | BPF_K:
			at += word >= op.k ? op.jt : op.jf;
			break;
		case BPF_JMP | BPF_JSET | BPF_K:
			at += word & op.k ? op.jt : op.jf;
			break;
		case BPF_RET | BPF_K:
			run.result = op.k;
			return run;
		default:
			fail_msg("instruction %#x at %zu", op.code, at);
		}
	}
	fail_msg("the program ran past its end");
	return run;
}
