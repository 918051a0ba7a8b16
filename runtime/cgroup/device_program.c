/* device_program.c: compile device rules to the BPF program that cgroup v2 asks about each use.
 *
 * The program goes through the rules from last to first. UNDECIDED holds the kinds of access that
 * were asked for and that no rule has allowed yet. */
#include "runtime/cgroup/device_rules.h"

enum {
	RESULT = BPF_REG_0,
	CONTEXT = BPF_REG_1,
	UNDECIDED = BPF_REG_2,
	SCRATCH = BPF_REG_3,
};

struct compiler {
	struct arena *arena;
	struct device_program program;
};

static void emit(struct compiler *c, uint8_t code, uint8_t target, uint8_t source, int32_t operand)
{
	struct bpf_insn *instruction = list_push(c->arena, &c->program);

	instruction->code = code;
	instruction->dst_reg = target & 0xfU;
	instruction->src_reg = source & 0xfU;
	instruction->imm = operand;
}

static void emit_load(struct compiler *c, uint8_t target, size_t offset)
{
	emit(c, BPF_LDX | BPF_MEM | BPF_W, target, CONTEXT, 0);
	c->program.items[c->program.count - 1].off = (int16_t)offset;
}

static void emit_return(struct compiler *c, bool allow)
{
	emit(c, BPF_ALU64 | BPF_MOV, RESULT, 0, allow);
	emit(c, BPF_JMP | BPF_EXIT, 0, 0, 0);
}

/* Each rule loads what it compares afresh. Were the values kept, the verifier would track what
 * every earlier comparison says about them, and give up on a long list. */
static void emit_match(struct compiler *c, size_t offset, int32_t number)
{
	if (number == DEVICE_ANY)
		return;
	emit_load(c, SCRATCH, offset);
	emit(c, BPF_JMP | BPF_JNE, SCRATCH, 0, number);
}

static void emit_rule(struct compiler *c, const struct device_rule *rule)
{
	size_t start = c->program.count;

	emit_load(c, SCRATCH, offsetof(struct bpf_cgroup_dev_ctx, access_type));
	emit(c, BPF_ALU64 | BPF_AND, SCRATCH, 0, 0xffff);
	emit(c, BPF_JMP | BPF_JNE, SCRATCH, 0,
	     rule->type == 'b' ? BPF_DEVCG_DEV_BLOCK : BPF_DEVCG_DEV_CHAR);
	emit_match(c, offsetof(struct bpf_cgroup_dev_ctx, major), rule->major);
	emit_match(c, offsetof(struct bpf_cgroup_dev_ctx, minor), rule->minor);
	if (rule->allow) {
		emit(c, BPF_ALU64 | BPF_AND, UNDECIDED, 0, DEVICE_ALL_ACCESS & ~rule->access);
		emit(c, BPF_JMP | BPF_JNE, UNDECIDED, 0, 0);
	} else {
		emit(c, BPF_ALU64 | BPF_MOV | BPF_X, SCRATCH, UNDECIDED, 0);
		emit(c, BPF_ALU64 | BPF_AND, SCRATCH, 0, rule->access);
		emit(c, BPF_JMP | BPF_JEQ, SCRATCH, 0, 0);
	}
	emit_return(c, rule->allow);

	/* Every jump leads to the next rule. */
	for (size_t i = start; i < c->program.count - 1; i++)
		if (BPF_CLASS(c->program.items[i].code) == BPF_JMP)
			c->program.items[i].off = (int16_t)(c->program.count - i - 1);
}

struct device_program device_rules_compile(struct arena *arena, const struct device_rules *rules)
{
	struct compiler c = { arena };

	emit_load(&c, UNDECIDED, offsetof(struct bpf_cgroup_dev_ctx, access_type));
	emit(&c, BPF_ALU64 | BPF_RSH, UNDECIDED, 0, 16);
	for (size_t i = rules->count; i--;)
		emit_rule(&c, &rules->items[i]);
	emit_return(&c, rules->allow_by_default);
	return c.program;
}
