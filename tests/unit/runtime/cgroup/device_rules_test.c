#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/cgroup/device_rules.h"

enum {
	READ = BPF_DEVCG_ACC_READ,
	WRITE = BPF_DEVCG_ACC_WRITE,
	MKNOD = BPF_DEVCG_ACC_MKNOD,
};

struct use {
	char type;
	int32_t major, minor, access;
};

/* Runs the few kinds of instruction that the compiler emits. */
static bool program_allows(const struct device_program *program, struct use use)
{
	uint32_t type = use.type == 'b' ? BPF_DEVCG_DEV_BLOCK : BPF_DEVCG_DEV_CHAR;
	uint32_t context[] = { (uint32_t)use.access << 16 | type, (uint32_t)use.major,
			       (uint32_t)use.minor };
	int64_t registers[MAX_BPF_REG] = { 0 };

	for (size_t at = 0; at < program->count; at++) {
		struct bpf_insn insn = program->items[at];
		int64_t *target = &registers[insn.dst_reg];

		switch (insn.code) {
		case BPF_LDX | BPF_MEM | BPF_W:
			*target = context[insn.off / 4];
			break;
		case BPF_ALU64 | BPF_MOV:
			*target = insn.imm;
			break;
		case BPF_ALU64 | BPF_MOV | BPF_X:
			*target = registers[insn.src_reg];
			break;
		case BPF_ALU64 | BPF_AND:
			*target &= insn.imm;
			break;
		case BPF_ALU64 | BPF_RSH:
			*target >>= insn.imm;
			break;
		case BPF_JMP | BPF_JEQ:
		case BPF_JMP | BPF_JNE:
			if ((*target == insn.imm) == (BPF_OP(insn.code) == BPF_JEQ))
				at += (size_t)insn.off;
			break;
		default:
			assert_int_equal(insn.code, BPF_JMP | BPF_EXIT);
			return registers[BPF_REG_0];
		}
	}
	fail_msg("the program ran off its end");
	return false;
}

/* The definition: each kind of access goes by the last rule that matches it. */
static bool rules_allow(const struct device_rules *rules, struct use use)
{
	int32_t allowed = rules->allow_by_default ? DEVICE_ALL_ACCESS : 0;

	list_for_each (rule, rules)
		if (rule->type == use.type &&
		    (rule->major == DEVICE_ANY || rule->major == use.major) &&
		    (rule->minor == DEVICE_ANY || rule->minor == use.minor))
			allowed = rule->allow ? allowed | rule->access : allowed & ~rule->access;
	return (allowed & use.access) == use.access;
}

static struct device_rules rules_of(struct arena *arena, const char *list)
{
	const char *json = arena_printf(arena, "{\"devices\": [%s]}", list);
	struct spec_resources resources;
	struct error err;

	assert_int_equal(spec_parse_resources(arena, "resources", slice_of(json), &resources, &err),
			 0);
	return device_rules_from_spec(arena, &resources.devices);
}

#define ALLOW_ALL "{\"allow\": true}"
#define RULE(allow, type, major, minor, access)                               \
	"{\"allow\": " #allow ", \"type\": \"" #type "\", \"major\": " #major \
	", \"minor\": " #minor ", \"access\": \"" #access "\"}"

static void the_last_matching_rule_decides(void **state)
{
	static const struct {
		const char *rules;
		struct use use;
		bool allowed;
	} examples[] = {
		{ "", { 'c', 1, 3, READ | WRITE }, true },
		{ "", { 'c', 136, 7, READ | WRITE }, true },
		{ "", { 'b', 8, 0, MKNOD }, true },
		{ "", { 'b', 1, 3, READ }, false },
		{ "", { 'c', 1, 1, READ }, false },
		{ "", { 'c', 5, 1, WRITE }, false },
		{ RULE(false, c, 1, 3, rwm), { 'c', 1, 3, READ }, true },
		{ RULE(true, b, 8, 0, r), { 'b', 8, 0, READ }, true },
		{ RULE(true, b, 8, 0, r), { 'b', 8, 0, READ | WRITE }, false },
		{ RULE(true, b, 8, 0, r) "," RULE(true, a, 8, -1, w),
		  { 'b', 8, 0, READ | WRITE },
		  true },
		{ RULE(true, b, 8, 0, r) ", {\"allow\": false}", { 'b', 8, 0, READ }, false },
		{ ALLOW_ALL "," RULE(false, b, 8, 0, w), { 'b', 8, 0, READ }, true },
		{ ALLOW_ALL "," RULE(false, b, 8, 0, w), { 'b', 8, 0, READ | WRITE }, false },
	};
	auto_arena struct arena arena = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		struct device_rules rules = rules_of(&arena, examples[i].rules);
		struct device_program program = device_rules_compile(&arena, &rules);

		if (program_allows(&program, examples[i].use) != examples[i].allowed)
			fail_msg("example %zu", i);
	}
}

static void v1_refuses_a_hole_in_a_wildcard(void **state)
{
	auto_arena struct arena arena = { 0 };
	struct device_rules rules =
		rules_of(&arena, RULE(true, b, 8, -1, rw) "," RULE(false, b, 8, 1, w));
	struct device_rules exceptions;
	struct error err;

	(void)state;
	assert_int_equal(device_rules_to_exceptions(&arena, &rules, &exceptions, &err), -1);
	assert_non_null(strstr(err.text, "\"b 8:1 w\" out of the wider rule \"b 8:* rw\""));
}

static int32_t pick(unsigned *seed, int32_t least, int32_t most)
{
	return least + rand_r(seed) % (most - least + 1);
}

static void both_versions_agree_with_the_definition(void **state)
{
	unsigned seed = 1;
	unsigned expressed = 0;

	(void)state;
	for (int round = 0; round < 2000; round++) {
		auto_arena struct arena arena = { 0 };
		struct device_rules rules = { .allow_by_default = pick(&seed, 0, 1) };
		struct device_rules exceptions;
		struct error err;

		for (int32_t count = pick(&seed, 0, 8); count; count--)
			*list_push(&arena, &rules) =
				(struct device_rule){ pick(&seed, 0, 1), "bc"[pick(&seed, 0, 1)],
						      pick(&seed, DEVICE_ANY, 1),
						      pick(&seed, DEVICE_ANY, 1),
						      pick(&seed, 1, DEVICE_ALL_ACCESS) };

		struct device_program program = device_rules_compile(&arena, &rules);
		bool on_v1 = device_rules_to_exceptions(&arena, &rules, &exceptions, &err) == 0;

		expressed += on_v1;
		for (int32_t n = 0; n < 2 * 3 * 3 * 7; n++) {
			struct use use = { "bc"[n % 2], n / 2 % 3, n / 6 % 3, 1 + n / 18 };

			assert_int_equal(program_allows(&program, use), rules_allow(&rules, use));
			if (on_v1)
				assert_int_equal(rules_allow(&exceptions, use),
						 rules_allow(&rules, use));
		}
	}
	assert_true(expressed > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_last_matching_rule_decides),
		cmocka_unit_test(v1_refuses_a_hole_in_a_wildcard),
		cmocka_unit_test(both_versions_agree_with_the_definition),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
