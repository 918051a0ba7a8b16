#include "runtime/seccomp/specialise.h"

enum {
	LOAD = BPF_LD | BPF_W | BPF_ABS,
	AND = BPF_ALU | BPF_AND | BPF_K,
	GOTO = BPF_JMP | BPF_JA,
	IF_EQUAL = BPF_JMP | BPF_JEQ | BPF_K,
	IF_ABOVE = BPF_JMP | BPF_JGT | BPF_K,
	IF_AT_LEAST = BPF_JMP | BPF_JGE | BPF_K,
	RETURN = BPF_RET | BPF_K,
};

static bool is_understood(struct sock_filter instruction, size_t following)
{
	switch (instruction.code) {
	case LOAD:
	case AND:
		return following > 0;
	case GOTO:
		return following > instruction.k;
	case IF_EQUAL:
	case IF_ABOVE:
	case IF_AT_LEAST:
		return following > instruction.jt && following > instruction.jf;
	default:
		return instruction.code == RETURN;
	}
}

int specialise_check(const struct sock_fprog *program, struct error *err)
{
	if (!program->len)
		return error_set(err, EINVAL, "libseccomp made an empty program");
	for (size_t i = 0; i < program->len; i++)
		if (!is_understood(program->filter[i], program->len - i - 1))
			return error_set(
				err, ENOTSUP,
				"libseccomp made an instruction that is not supported: %#x",
				program->filter[i].code);
	return 0;
}

/* What came of a test of an argument, which can be reached along very many paths. */
struct visit {
	struct operand held;
	const struct decision *result;
};

struct walk {
	struct decision_graph *graph;
	const struct sock_fprog *program;
	struct span *arch, *number;
	struct visit *visits; /* by instruction; made at the first such test */
};

static struct span *span_of(const struct walk *walk, struct operand held)
{
	if (operand_equal(held, OPERAND(arch)))
		return walk->arch;
	return operand_equal(held, OPERAND(nr)) ? walk->number : NULL;
}

static bool span_takes(struct span *span, struct sock_filter jump)
{
	if (jump.code == IF_EQUAL)
		return span_is(span, jump.k);
	if (jump.code == IF_AT_LEAST)
		return span_reaches(span, jump.k);
	return jump.k < UINT32_MAX && span_reaches(span, jump.k + 1);
}

static const struct decision *follow(struct walk *walk, size_t at, struct operand held);

static const struct decision *follow_both(struct walk *walk, size_t at, struct operand held)
{
	struct sock_filter jump = walk->program->filter[at];

	if (!walk->visits)
		walk->visits = xcalloc(walk->program->len, sizeof(*walk->visits));

	struct visit *visit = &walk->visits[at];

	if (!visit->result || !operand_equal(visit->held, held)) {
		const struct decision *yes = follow(walk, at + 1 + jump.jt, held);
		const struct decision *no = follow(walk, at + 1 + jump.jf, held);

		visit->held = held;
		visit->result =
			decision_test(walk->graph, held, BPF_OP(jump.code), jump.k, yes, no);
	}
	return visit->result;
}

static const struct decision *follow(struct walk *walk, size_t at, struct operand held)
{
	for (;; at++) {
		struct sock_filter instruction = walk->program->filter[at];
		struct span *known = span_of(walk, held);

		if (instruction.code == RETURN)
			return decision_leaf(walk->graph, instruction.k);
		if (instruction.code == LOAD)
			held = (struct operand){ instruction.k, UINT32_MAX };
		else if (instruction.code == AND)
			held.mask &= instruction.k;
		else if (instruction.code == GOTO)
			at += instruction.k;
		else if (known)
			at += span_takes(known, instruction) ? instruction.jt : instruction.jf;
		else
			return follow_both(walk, at, held);
	}
}

const struct decision *specialise(struct decision_graph *graph, const struct sock_fprog *program,
				  struct span *arch, struct span *number)
{
	struct walk walk = { graph, program, arch, number };
	/* The accumulator starts at zero, as does any word under an empty mask. */
	const struct decision *decision = follow(&walk, 0, (struct operand){ 0, 0 });

	free(walk.visits);
	return decision;
}
