/* BPF jumps only forwards, so the program is written from its end: a test follows both of its
 * outcomes. A "place" counts instructions from the end, starting at 1; 0 is none. */
#include "runtime/seccomp/assemble.h"

/* A conditional jump skips at most 255 instructions. One is kept for the other branch's relay. */
enum {
	MAX_SKIP = 254
};

enum {
	USUAL_LEN = 512
};

struct entries {
	size_t loaded;   /* for those who come with the node's operand in the accumulator */
	size_t unloaded; /* for the others */
};

struct assembly {
	struct arena *arena;
	struct {
		LIST(struct sock_filter);
	} reversed;
	struct entries *entries; /* by the node's id */
};

static size_t emit(struct assembly *out, struct sock_filter instruction)
{
	*list_push(out->arena, &out->reversed) = instruction;
	return out->reversed.count;
}

static size_t skip_to(const struct assembly *out, size_t place)
{
	return out->reversed.count - place;
}

/* Makes sure that *place is at most max_skip away, by moving it to a copy or a long jump. */
static void bring_near(struct assembly *out, size_t *place, size_t max_skip)
{
	struct sock_filter target = out->reversed.items[*place - 1];
	size_t skip = skip_to(out, *place);

	if (skip <= max_skip)
		return;
	if (BPF_CLASS(target.code) != BPF_RET)
		target = (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, (uint32_t)skip);
	*place = emit(out, target);
}

static size_t *enter(struct assembly *out, const struct decision *node, const struct operand *held);

static size_t emit_node(struct assembly *out, const struct decision *node)
{
	if (!node->yes)
		return emit(out, (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, node->value));

	size_t *yes = enter(out, node->yes, &node->operand);
	size_t *no = enter(out, node->no, &node->operand);

	bring_near(out, no, MAX_SKIP);
	bring_near(out, yes, MAX_SKIP);
	return emit(out, (struct sock_filter)BPF_JUMP(BPF_JMP | node->jump | BPF_K, node->value,
						      (uint8_t)skip_to(out, *yes),
						      (uint8_t)skip_to(out, *no)));
}

/* Where to jump for "node", with "held" (or nothing) in the accumulator. */
static size_t *enter(struct assembly *out, const struct decision *node, const struct operand *held)
{
	struct entries *entries = &out->entries[node->id];
	struct operand operand = node->operand;

	if (!entries->loaded)
		entries->loaded = emit_node(out, node);
	if (!node->yes || (held && operand_equal(*held, operand)))
		return &entries->loaded;
	if (!entries->unloaded) {
		bring_near(out, &entries->loaded, 0);
		if (operand.mask != UINT32_MAX)
			emit(out,
			     (struct sock_filter)BPF_STMT(BPF_ALU | BPF_AND | BPF_K, operand.mask));
		entries->unloaded = emit(out, (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
									   operand.offset));
	}
	return &entries->unloaded;
}

int decision_assemble(struct arena *arena, const struct decision *root, struct sock_fprog *out,
		      struct error *err)
{
	auto_arena struct arena scratch = { 0 };
	struct assembly assembly = {
		.arena = &scratch,
		.reversed = { arena_array(&scratch, USUAL_LEN, sizeof(struct sock_filter)), 0,
			      USUAL_LEN },
		.entries = arena_array(&scratch, root->id + 1, sizeof(struct entries)),
	};
	size_t len = *enter(&assembly, root, NULL);

	if (len > BPF_MAXINSNS)
		return error_set(
			err, E2BIG,
			"the filter needs %zu instructions and the kernel takes %d; use fewer "
			"rules with args, or fewer architectures",
			len, BPF_MAXINSNS);
	out->len = (unsigned short)len;
	out->filter = arena_array(arena, len, sizeof(*out->filter));
	for (size_t i = 0; i < len; i++)
		out->filter[i] = assembly.reversed.items[len - 1 - i];
	return 0;
}
