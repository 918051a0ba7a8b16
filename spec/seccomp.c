#include "spec/seccomp.h"

#include <linux/seccomp.h>
#include <seccomp.h>

enum {
	SYSCALL_ARGS = 6,
	MAX_ERRNO = 4094, /* the most that libseccomp takes */
};

const struct choice spec_seccomp_actions[] = {
	{ "SCMP_ACT_ALLOW", SECCOMP_RET_ALLOW },
	{ "SCMP_ACT_ERRNO", SECCOMP_RET_ERRNO },
	{ "SCMP_ACT_KILL", SECCOMP_RET_KILL_THREAD },
	{ "SCMP_ACT_KILL_PROCESS", (int)SECCOMP_RET_KILL_PROCESS },
	{ "SCMP_ACT_KILL_THREAD", SECCOMP_RET_KILL_THREAD },
	{ "SCMP_ACT_LOG", SECCOMP_RET_LOG },
	{ "SCMP_ACT_NOTIFY", SECCOMP_RET_USER_NOTIF },
	{ "SCMP_ACT_TRACE", SECCOMP_RET_TRACE },
	{ "SCMP_ACT_TRAP", SECCOMP_RET_TRAP },
	{ NULL },
};

const struct choice spec_seccomp_operators[] = {
	{ "SCMP_CMP_EQ", SCMP_CMP_EQ }, { "SCMP_CMP_GE", SCMP_CMP_GE },
	{ "SCMP_CMP_GT", SCMP_CMP_GT }, { "SCMP_CMP_LE", SCMP_CMP_LE },
	{ "SCMP_CMP_LT", SCMP_CMP_LT }, { "SCMP_CMP_MASKED_EQ", SCMP_CMP_MASKED_EQ },
	{ "SCMP_CMP_NE", SCMP_CMP_NE }, { NULL },
};

/* libseccomp finds an architecture by its name, so these have no values. */
const struct choice spec_seccomp_architectures[] = {
	{ "SCMP_ARCH_AARCH64" },     { "SCMP_ARCH_ARM" },    { "SCMP_ARCH_LOONGARCH64" },
	{ "SCMP_ARCH_M68K" },        { "SCMP_ARCH_MIPS" },   { "SCMP_ARCH_MIPS64" },
	{ "SCMP_ARCH_MIPS64N32" },   { "SCMP_ARCH_MIPSEL" }, { "SCMP_ARCH_MIPSEL64" },
	{ "SCMP_ARCH_MIPSEL64N32" }, { "SCMP_ARCH_PARISC" }, { "SCMP_ARCH_PARISC64" },
	{ "SCMP_ARCH_PPC" },         { "SCMP_ARCH_PPC64" },  { "SCMP_ARCH_PPC64LE" },
	{ "SCMP_ARCH_RISCV64" },     { "SCMP_ARCH_S390" },   { "SCMP_ARCH_S390X" },
	{ "SCMP_ARCH_SH" },          { "SCMP_ARCH_SHEB" },   { "SCMP_ARCH_X32" },
	{ "SCMP_ARCH_X86" },         { "SCMP_ARCH_X86_64" }, { NULL },
};

const struct choice spec_seccomp_flags[] = {
	{ "SECCOMP_FILTER_FLAG_LOG", SECCOMP_FILTER_FLAG_LOG },
	{ "SECCOMP_FILTER_FLAG_SPEC_ALLOW", SECCOMP_FILTER_FLAG_SPEC_ALLOW },
	{ "SECCOMP_FILTER_FLAG_TSYNC", SECCOMP_FILTER_FLAG_TSYNC },
	{ "SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV", SPEC_SECCOMP_WAIT_KILLABLE_RECV },
	{ NULL },
};

static FIELD_READER(read_arg_index)
{
	if (read_u32(how, node, out, err) < 0)
		return -1;
	if (*(uint32_t *)out >= SYSCALL_ARGS)
		return node_error(node, err, "must be from 0 to %d", SYSCALL_ARGS - 1);
	return 0;
}

static FIELD_READER(read_architectures)
{
	unsigned unused = 0;

	return read_choice_set(how, node, &unused, err) < 0 ? -1
							    : read_strings(how, node, out, err);
}

#define ARG(member) offsetof(struct spec_seccomp_arg, member)
static const struct field arg_fields[] = {
	{ "index", read_arg_index, ARG(index), FIELD_REQUIRED },
	{ "value", read_u64, ARG(value), FIELD_REQUIRED },
	{ "valueTwo", read_u64, ARG(value_two) },
	{ "op", read_choice, ARG(op), FIELD_REQUIRED, spec_seccomp_operators },
};
static const struct shape arg_shape = SHAPE(struct spec_seccomp_arg, arg_fields, UNKNOWN_IGNORED);

#define RULE(member) offsetof(struct spec_seccomp_rule, member)
static const struct field rule_fields[] = {
	{ "names", read_strings, RULE(names), FIELD_REQUIRED },
	{ "action", read_choice, RULE(action), FIELD_REQUIRED, spec_seccomp_actions },
	{ "errnoRet", read_maybe_u64, RULE(errno_ret) },
	{ "args", read_object_list, RULE(args), 0, &arg_shape },
};
static const struct shape rule_shape =
	SHAPE(struct spec_seccomp_rule, rule_fields, UNKNOWN_IGNORED);

#define PROFILE(member) offsetof(struct spec_seccomp, member)
static const struct field profile_fields[] = {
	{ "defaultAction", read_choice, PROFILE(default_action), FIELD_REQUIRED,
	  spec_seccomp_actions },
	{ "defaultErrnoRet", read_maybe_u64, PROFILE(default_errno_ret) },
	{ "architectures", read_architectures, PROFILE(architectures), 0,
	  spec_seccomp_architectures },
	{ "flags", read_choice_set, PROFILE(flags), 0, spec_seccomp_flags },
	{ "listenerPath", read_text, PROFILE(listener_path) },
	{ "listenerMetadata", read_text, PROFILE(listener_metadata) },
	{ "syscalls", read_object_list, PROFILE(syscalls), 0, &rule_shape },
};
static const struct shape profile_shape =
	SHAPE(struct spec_seccomp, profile_fields, UNKNOWN_IGNORED);

static int check_errno(const struct node *node, int action, struct maybe_u64 errno_ret,
		       struct error *err)
{
	unsigned max = action == SECCOMP_RET_TRACE ? SECCOMP_RET_DATA : MAX_ERRNO;

	if (!errno_ret.set)
		return 0;
	if (action != SECCOMP_RET_ERRNO && action != SECCOMP_RET_TRACE)
		return node_error(node, err, "%s returns no errno; remove this key",
				  choice_name(spec_seccomp_actions, action));
	if (errno_ret.value > max)
		return node_error(node, err, "must be from 0 to %u", max);
	return 0;
}

static int check_rules(const struct node *list, const struct spec_seccomp *profile,
		       struct error *err)
{
	const struct node *node = list ? list->first : NULL;
	size_t names = 0;

	if (profile->syscalls.count > SPEC_SECCOMP_MAX_RULES)
		return node_error(list, err, "has more than %d rules", SPEC_SECCOMP_MAX_RULES);
	for (const struct spec_seccomp_rule *rule = profile->syscalls.items; node;
	     node = node->next, rule++) {
		names += rule->names.count;
		if (names > SPEC_SECCOMP_MAX_NAMES)
			return node_error(list, err, "has more than %d names",
					  SPEC_SECCOMP_MAX_NAMES);
		if (rule->args.count > SPEC_SECCOMP_MAX_ARGS)
			return node_error(node, err, "has more than %d args",
					  SPEC_SECCOMP_MAX_ARGS);
		if (check_errno(node_get(node, "errnoRet"), rule->action, rule->errno_ret, err) < 0)
			return -1;
	}
	return 0;
}

static bool may_notify_on(const struct spec_seccomp *profile, const char *name)
{
	bool by_default = profile->default_action == SECCOMP_RET_USER_NOTIF;

	list_for_each (rule, &profile->syscalls) {
		if (!strings_contain(&rule->names, name))
			continue;
		if (rule->action == SECCOMP_RET_USER_NOTIF)
			return true;
		by_default = by_default && rule->args.count;
	}
	return by_default;
}

static int check_listener(const struct node *node, const struct spec_seccomp *profile,
			  struct error *err)
{
	bool has_path = slice_of(profile->listener_path).len;

	if (slice_of(profile->listener_metadata).len && !has_path)
		return node_error(node, err, "listenerMetadata needs listenerPath");
	if (!spec_seccomp_notifies(profile))
		return 0;
	if (!has_path)
		return node_error(node, err, "SCMP_ACT_NOTIFY needs listenerPath");
	if (may_notify_on(profile, "sendmsg"))
		return node_error(
			node, err,
			"SCMP_ACT_NOTIFY cannot apply to sendmsg, the call that hands the "
			"listener over; give sendmsg a rule with SCMP_ACT_ALLOW");
	return 0;
}

FIELD_READER(spec_read_seccomp)
{
	struct spec_seccomp *profile = arena_alloc(how->arena, sizeof(*profile));

	if (fields_read(how->arena, &profile_shape, node, profile, err) < 0 ||
	    check_errno(node_get(node, "defaultErrnoRet"), profile->default_action,
			profile->default_errno_ret, err) < 0 ||
	    check_rules(node_get(node, "syscalls"), profile, err) < 0 ||
	    check_listener(node, profile, err) < 0)
		return -1;
	*(struct spec_seccomp **)out = profile;
	return 0;
}

bool spec_seccomp_notifies(const struct spec_seccomp *profile)
{
	if (!profile)
		return false;
	list_for_each (rule, &profile->syscalls)
		if (rule->action == SECCOMP_RET_USER_NOTIF)
			return true;
	return profile->default_action == SECCOMP_RET_USER_NOTIF;
}
