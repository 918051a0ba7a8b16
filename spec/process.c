#include "spec/process.h"

#include <linux/capability.h>
#include <linux/sched.h>
#include <stddef.h>
#include <sys/resource.h>

#define NAME(constant) [constant] = #constant
static const char *const capability_names[] = {
	NAME(CAP_CHOWN),
	NAME(CAP_DAC_OVERRIDE),
	NAME(CAP_DAC_READ_SEARCH),
	NAME(CAP_FOWNER),
	NAME(CAP_FSETID),
	NAME(CAP_KILL),
	NAME(CAP_SETGID),
	NAME(CAP_SETUID),
	NAME(CAP_SETPCAP),
	NAME(CAP_LINUX_IMMUTABLE),
	NAME(CAP_NET_BIND_SERVICE),
	NAME(CAP_NET_BROADCAST),
	NAME(CAP_NET_ADMIN),
	NAME(CAP_NET_RAW),
	NAME(CAP_IPC_LOCK),
	NAME(CAP_IPC_OWNER),
	NAME(CAP_SYS_MODULE),
	NAME(CAP_SYS_RAWIO),
	NAME(CAP_SYS_CHROOT),
	NAME(CAP_SYS_PTRACE),
	NAME(CAP_SYS_PACCT),
	NAME(CAP_SYS_ADMIN),
	NAME(CAP_SYS_BOOT),
	NAME(CAP_SYS_NICE),
	NAME(CAP_SYS_RESOURCE),
	NAME(CAP_SYS_TIME),
	NAME(CAP_SYS_TTY_CONFIG),
	NAME(CAP_MKNOD),
	NAME(CAP_LEASE),
	NAME(CAP_AUDIT_WRITE),
	NAME(CAP_AUDIT_CONTROL),
	NAME(CAP_SETFCAP),
	NAME(CAP_MAC_OVERRIDE),
	NAME(CAP_MAC_ADMIN),
	NAME(CAP_SYSLOG),
	NAME(CAP_WAKE_ALARM),
	NAME(CAP_BLOCK_SUSPEND),
	NAME(CAP_AUDIT_READ),
	NAME(CAP_PERFMON),
	NAME(CAP_BPF),
	NAME(CAP_CHECKPOINT_RESTORE),
};
#undef NAME

const char *spec_capability_name(unsigned number)
{
	return number < COUNT_OF(capability_names) ? capability_names[number] : NULL;
}

bool spec_add_capability(uint64_t *set, const char *name)
{
	for (unsigned i = 0; i < COUNT_OF(capability_names); i++) {
		if (strcmp(capability_names[i], name) == 0) {
			*set |= UINT64_C(1) << i;
			return true;
		}
	}
	return false;
}

static const char *value_if_named(const char *entry, const char *name)
{
	struct slice rest = slice_of(entry);

	return slice_strip_prefix(&rest, name) && slice_strip_prefix(&rest, "=") ? rest.ptr : NULL;
}

const char *spec_env_get(const struct strings *env, const char *name)
{
	const char *value = NULL;

	list_for_each (entry, env)
		value = value_if_named(*entry, name) ?: value;
	return value;
}

void spec_env_set(struct arena *arena, struct strings *env, const char *name, const char *value)
{
	const char *assignment = arena_printf(arena, "%s=%s", name, value);
	bool replaced = false;

	list_for_each (entry, env) {
		if (value_if_named(*entry, name)) {
			*entry = assignment;
			replaced = true;
		}
	}
	if (!replaced)
		strings_add(arena, env, assignment);
}

static int compare_names(const char *left, const char *right)
{
	size_t left_len = strcspn(left, "=");
	size_t right_len = strcspn(right, "=");

	if (left_len != right_len)
		return left_len < right_len ? -1 : 1;
	return memcmp(left, right, left_len);
}

/* Orders the slots of one list by name, then by position. */
static int compare_slots(const void *a, const void *b)
{
	const char **left = *(const char **const *)a;
	const char **right = *(const char **const *)b;

	return compare_names(*left, *right) ?: (left > right) - (left < right);
}

void spec_env_drop_overridden(struct strings *env)
{
	auto_free const char ***slots = xcalloc(env->count, sizeof(*slots));
	size_t kept = 0;

	for (size_t i = 0; i < env->count; i++)
		slots[i] = &env->items[i];
	qsort(slots, env->count, sizeof(*slots), compare_slots);
	for (size_t i = 1; i < env->count; i++)
		if (compare_names(*slots[i - 1], *slots[i]) == 0)
			*slots[i - 1] = NULL;
	for (size_t i = 0; i < env->count; i++) {
		const char *entry = take_ptr(&env->items[i]);

		if (entry)
			env->items[kept++] = entry;
	}
	env->count = kept;
}

FIELD_READER(spec_read_absolute_path)
{
	if (read_text(how, node, out, err) < 0)
		return -1;
	return node->text[0] == '/' ? 0 : node_error(node, err, "must be an absolute path");
}

FIELD_READER(spec_read_absolute_paths)
{
	if (node_expect(node, NODE_LIST, err) < 0)
		return -1;
	node_for_each (item, node)
		if (spec_read_absolute_path(how, item, list_push(how->arena, (struct strings *)out),
					    err) < 0)
			return -1;
	return 0;
}

FIELD_READER(spec_read_id)
{
	if (read_u32(how, node, out, err) < 0)
		return -1;
	return *(uint32_t *)out == UINT32_MAX ? node_error(node, err, "is not a valid id") : 0;
}

static FIELD_READER(read_env)
{
	if (read_strings(how, node, out, err) < 0)
		return -1;
	node_for_each (item, node)
		if (item->text[0] == '=' || !strchr(item->text, '='))
			return node_error(item, err, "must have the form NAME=VALUE");
	spec_env_drop_overridden(out);
	return 0;
}

static FIELD_READER(read_args)
{
	if (read_strings(how, node, out, err) < 0)
		return -1;
	return node->count ? 0 : node_error(node, err, "must name a program");
}

static FIELD_READER(read_capabilities)
{
	struct spec_capabilities *all = arena_alloc(how->arena, sizeof(*all));
	const struct {
		const char *key;
		uint64_t *set;
	} sets[] = {
		{ "bounding", &all->bounding },       { "effective", &all->effective },
		{ "inheritable", &all->inheritable }, { "permitted", &all->permitted },
		{ "ambient", &all->ambient },
	};

	if (node_expect(node, NODE_MAP, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT_OF(sets); i++) {
		const struct node *list = node_get(node, sets[i].key);
		struct strings names = { 0 };

		if (list && list->type != NODE_NULL && read_strings(how, list, &names, err) < 0)
			return -1;
		list_for_each (name, &names)
			if (!spec_add_capability(sets[i].set, *name))
				strings_add(how->arena, &all->unknown, *name);
	}
	*(struct spec_capabilities **)out = all;
	return 0;
}

static const struct field user_fields[] = {
	{ "uid", spec_read_id, offsetof(struct spec_user, uid) },
	{ "gid", spec_read_id, offsetof(struct spec_user, gid) },
	{ "umask", read_maybe_u64, offsetof(struct spec_user, umask) },
	{ "additionalGids", read_numbers, offsetof(struct spec_user, additional_gids) },
};
static const struct shape user_shape = SHAPE(struct spec_user, user_fields, UNKNOWN_IGNORED);

static const struct field console_fields[] = {
	{ "height", read_u32, offsetof(struct spec_console_size, height) },
	{ "width", read_u32, offsetof(struct spec_console_size, width) },
};
static const struct shape console_shape =
	SHAPE(struct spec_console_size, console_fields, UNKNOWN_IGNORED);

#define NAMED(constant)             \
	{                           \
#constant, constant \
	}
const struct choice spec_rlimit_types[] = {
	NAMED(RLIMIT_AS),
	NAMED(RLIMIT_CORE),
	NAMED(RLIMIT_CPU),
	NAMED(RLIMIT_DATA),
	NAMED(RLIMIT_FSIZE),
	NAMED(RLIMIT_LOCKS),
	NAMED(RLIMIT_MEMLOCK),
	NAMED(RLIMIT_MSGQUEUE),
	NAMED(RLIMIT_NICE),
	NAMED(RLIMIT_NOFILE),
	NAMED(RLIMIT_NPROC),
	NAMED(RLIMIT_RSS),
	NAMED(RLIMIT_RTPRIO),
	NAMED(RLIMIT_RTTIME),
	NAMED(RLIMIT_SIGPENDING),
	NAMED(RLIMIT_STACK),
	{ 0 },
};

static const struct field rlimit_fields[] = {
	{ "type", read_choice, offsetof(struct spec_rlimit, type), FIELD_REQUIRED,
	  spec_rlimit_types },
	{ "soft", read_u64, offsetof(struct spec_rlimit, soft), FIELD_REQUIRED },
	{ "hard", read_u64, offsetof(struct spec_rlimit, hard), FIELD_REQUIRED },
};
static const struct shape rlimit_shape = SHAPE(struct spec_rlimit, rlimit_fields, UNKNOWN_IGNORED);

static FIELD_READER(read_rlimits)
{
	uint32_t seen = 0;

	if (read_object_list(how, node, out, err) < 0)
		return -1;
	list_for_each (limit, (struct spec_rlimits *)out) {
		const char *name = choice_name(spec_rlimit_types, limit->type);

		if (seen & 1U << limit->type)
			return node_error(node, err, "%s is repeated; keep one", name);
		if (limit->soft > limit->hard)
			return node_error(node, err, "the soft %s is above the hard one", name);
		seen |= 1U << limit->type;
	}
	return 0;
}

static const struct choice scheduler_policies[] = {
	{ "SCHED_OTHER", SCHED_NORMAL },
	NAMED(SCHED_FIFO),
	NAMED(SCHED_RR),
	NAMED(SCHED_BATCH),
	{ "SCHED_ISO", 4 },
	NAMED(SCHED_IDLE),
	NAMED(SCHED_DEADLINE),
	{ 0 },
};
static const struct choice scheduler_flags[] = {
	NAMED(SCHED_FLAG_RESET_ON_FORK),  NAMED(SCHED_FLAG_RECLAIM),
	NAMED(SCHED_FLAG_DL_OVERRUN),     NAMED(SCHED_FLAG_KEEP_POLICY),
	NAMED(SCHED_FLAG_KEEP_PARAMS),    NAMED(SCHED_FLAG_UTIL_CLAMP_MIN),
	NAMED(SCHED_FLAG_UTIL_CLAMP_MAX), { 0 },
};
#undef NAMED

#define AT(member) offsetof(struct spec_scheduler, member)
static const struct field scheduler_fields[] = {
	{ "policy", read_choice, AT(policy), FIELD_REQUIRED, scheduler_policies },
	{ "nice", read_i64, AT(nice) },
	{ "priority", read_i64, AT(priority) },
	{ "flags", read_choice_set, AT(flags), 0, scheduler_flags },
	{ "runtime", read_u64, AT(runtime) },
	{ "deadline", read_u64, AT(deadline) },
	{ "period", read_u64, AT(period) },
};
#undef AT
static const struct shape scheduler_shape =
	SHAPE(struct spec_scheduler, scheduler_fields, UNKNOWN_IGNORED);

static FIELD_READER(read_scheduler)
{
	if (read_object_ptr(how, node, out, err) < 0)
		return -1;

	const struct spec_scheduler *scheduler = *(struct spec_scheduler **)out;

	if (scheduler->nice < -20 || scheduler->nice > 19)
		return node_error(node, err, "nice must be from -20 to 19");
	if (scheduler->priority < 0 || scheduler->priority > 99)
		return node_error(node, err, "priority must be from 0 to 99");
	return 0;
}

static FIELD_READER(read_io_level)
{
	if (read_u32(how, node, out, err) < 0)
		return -1;
	return *(uint32_t *)out <= 7 ? 0 : node_error(node, err, "must be from 0 to 7");
}

static const struct choice io_classes[] = {
	{ "IOPRIO_CLASS_RT", IO_CLASS_REALTIME },
	{ "IOPRIO_CLASS_BE", IO_CLASS_BEST_EFFORT },
	{ "IOPRIO_CLASS_IDLE", IO_CLASS_IDLE },
	{ 0 },
};
static const struct field io_priority_fields[] = {
	{ "class", read_choice, offsetof(struct spec_io_priority, class), FIELD_REQUIRED,
	  io_classes },
	{ "priority", read_io_level, offsetof(struct spec_io_priority, priority) },
};
static const struct shape io_priority_shape =
	SHAPE(struct spec_io_priority, io_priority_fields, UNKNOWN_IGNORED);

static const struct field affinity_fields[] = {
	{ "initial", read_text, offsetof(struct spec_affinity, initial) },
	{ "final", read_text, offsetof(struct spec_affinity, final) },
};
static const struct shape affinity_shape =
	SHAPE(struct spec_affinity, affinity_fields, UNKNOWN_IGNORED);

#define AT(member) offsetof(struct spec_process, member)
static const struct field process_fields[] = {
	{ "terminal", read_bool, AT(terminal) },
	{ "consoleSize", read_object, AT(console_size), 0, &console_shape },
	{ "user", read_object, AT(user), 0, &user_shape },
	{ "args", read_args, AT(args), FIELD_REQUIRED },
	{ "env", read_env, AT(env) },
	{ "cwd", spec_read_absolute_path, AT(cwd), FIELD_REQUIRED },
	{ "capabilities", read_capabilities, AT(capabilities) },
	{ "rlimits", read_rlimits, AT(rlimits), 0, &rlimit_shape },
	{ "noNewPrivileges", read_bool, AT(no_new_privileges) },
	{ "apparmorProfile", read_text, AT(apparmor_profile) },
	{ "selinuxLabel", read_text, AT(selinux_label) },
	{ "oomScoreAdj", read_maybe_i64, AT(oom_score_adj) },
	{ "scheduler", read_scheduler, AT(scheduler), 0, &scheduler_shape },
	{ "ioPriority", read_object_ptr, AT(io_priority), 0, &io_priority_shape },
	{ "execCPUAffinity", read_object, AT(exec_cpu_affinity), 0, &affinity_shape },
};
#undef AT
const struct shape spec_process_shape = SHAPE(struct spec_process, process_fields, UNKNOWN_IGNORED);
