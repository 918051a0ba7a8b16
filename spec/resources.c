/* resources.c: the field tables of linux.resources. */
#include "spec/resources.h"

#include "lib/json.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool is_made_of(const char *text, const char *alphabet)
{
	return text[strspn(text, alphabet)] == '\0';
}

static FIELD_READER(read_device_type)
{
	if (read_text(how, node, out, err) < 0)
		return -1;
	if (strlen(node->text) > 1 || !is_made_of(node->text, "abc"))
		return node_error(node, err, "must be \"a\", \"b\" or \"c\"");
	if (!*node->text)
		*(const char **)out = NULL;
	return 0;
}

static FIELD_READER(read_device_access)
{
	if (read_text(how, node, out, err) < 0)
		return -1;
	if (!is_made_of(node->text, "rwm"))
		return node_error(node, err, "must be made of \"r\", \"w\" and \"m\"");
	if (!*node->text)
		*(const char **)out = NULL;
	return 0;
}

static FIELD_READER(read_device_number)
{
	if (read_maybe_i64(how, node, out, err) < 0)
		return -1;
	if (((struct maybe_i64 *)out)->value > INT32_MAX)
		return node_error(node, err, "is too large for a device number");
	return 0;
}

static FIELD_READER(read_limit)
{
	if (read_maybe_i64(how, node, out, err) < 0)
		return -1;
	if (((struct maybe_i64 *)out)->value < -1)
		return node_error(node, err, "must be a number of bytes, or -1 for no limit");
	return 0;
}

/* It becomes part of a file's name. */
static FIELD_READER(read_page_size)
{
	if (read_text(how, node, out, err) < 0)
		return -1;

	size_t digits = strspn(node->text, DIGITS);
	const char *unit = node->text + digits;

	if (!digits || digits > 10 || !*unit || !strchr("KMG", *unit) || strcmp(unit + 1, "B") != 0)
		return node_error(node, err, "must be a size such as \"64KB\", \"2MB\" or \"1GB\"");
	return 0;
}

/* The first word of a line that is written to the kernel. */
static int check_word(const struct node *node, const char *word, struct error *err)
{
	return *word && !strpbrk(word, " \t\n") ? 0 : node_error(node, err, "must be one word");
}

static FIELD_READER(read_word)
{
	return read_text(how, node, out, err) < 0 ? -1 : check_word(node, node->text, err);
}

static const struct field device_fields[] = {
	{ "allow", read_bool, offsetof(struct spec_device_rule, allow) },
	{ "type", read_device_type, offsetof(struct spec_device_rule, type) },
	{ "major", read_device_number, offsetof(struct spec_device_rule, major) },
	{ "minor", read_device_number, offsetof(struct spec_device_rule, minor) },
	{ "access", read_device_access, offsetof(struct spec_device_rule, access) },
};
static const struct shape device_shape =
	SHAPE(struct spec_device_rule, device_fields, UNKNOWN_IGNORED);

static const struct field memory_fields[] = {
	{ "limit", read_limit, offsetof(struct spec_memory, limit) },
	{ "reservation", read_limit, offsetof(struct spec_memory, reservation) },
	{ "swap", read_limit, offsetof(struct spec_memory, swap) },
	{ "kernel", read_limit, offsetof(struct spec_memory, kernel) },
	{ "kernelTCP", read_limit, offsetof(struct spec_memory, kernel_tcp) },
	{ "swappiness", read_maybe_u64, offsetof(struct spec_memory, swappiness) },
	{ "disableOOMKiller", read_maybe_bool, offsetof(struct spec_memory, disable_oom_killer) },
	{ "useHierarchy", read_maybe_bool, offsetof(struct spec_memory, use_hierarchy) },
	{ "checkBeforeUpdate", read_bool, offsetof(struct spec_memory, check_before_update) },
};
static const struct shape memory_shape = SHAPE(struct spec_memory, memory_fields, UNKNOWN_IGNORED);

static const struct field cpu_fields[] = {
	{ "shares", read_maybe_u64, offsetof(struct spec_cpu, shares) },
	{ "quota", read_maybe_i64, offsetof(struct spec_cpu, quota) },
	{ "burst", read_maybe_u64, offsetof(struct spec_cpu, burst) },
	{ "period", read_maybe_u64, offsetof(struct spec_cpu, period) },
	{ "realtimeRuntime", read_maybe_i64, offsetof(struct spec_cpu, realtime_runtime) },
	{ "realtimePeriod", read_maybe_u64, offsetof(struct spec_cpu, realtime_period) },
	{ "cpus", read_text, offsetof(struct spec_cpu, cpus) },
	{ "mems", read_text, offsetof(struct spec_cpu, mems) },
	{ "idle", read_maybe_i64, offsetof(struct spec_cpu, idle) },
};
static const struct shape cpu_shape = SHAPE(struct spec_cpu, cpu_fields, UNKNOWN_IGNORED);

static const struct field pids_fields[] = {
	{ "limit", read_maybe_i64, offsetof(struct spec_pids, limit) },
};
static const struct shape pids_shape = SHAPE(struct spec_pids, pids_fields, UNKNOWN_IGNORED);

static const struct field weight_fields[] = {
	{ "major", read_i64, offsetof(struct spec_block_weight, major), FIELD_REQUIRED },
	{ "minor", read_i64, offsetof(struct spec_block_weight, minor), FIELD_REQUIRED },
	{ "weight", read_maybe_u64, offsetof(struct spec_block_weight, weight) },
	{ "leafWeight", read_maybe_u64, offsetof(struct spec_block_weight, leaf_weight) },
};
static const struct shape weight_shape =
	SHAPE(struct spec_block_weight, weight_fields, UNKNOWN_IGNORED);

static const struct field throttle_fields[] = {
	{ "major", read_i64, offsetof(struct spec_block_throttle, major), FIELD_REQUIRED },
	{ "minor", read_i64, offsetof(struct spec_block_throttle, minor), FIELD_REQUIRED },
	{ "rate", read_u64, offsetof(struct spec_block_throttle, rate) },
};
static const struct shape throttle_shape =
	SHAPE(struct spec_block_throttle, throttle_fields, UNKNOWN_IGNORED);

#define THROTTLES(name, member)                                                                    \
	{                                                                                          \
		name, read_object_list, offsetof(struct spec_block_io, member), 0, &throttle_shape \
	}

static const struct field block_io_fields[] = {
	{ "weight", read_maybe_u64, offsetof(struct spec_block_io, weight) },
	{ "leafWeight", read_maybe_u64, offsetof(struct spec_block_io, leaf_weight) },
	{ "weightDevice", read_object_list, offsetof(struct spec_block_io, weight_devices), 0,
	  &weight_shape },
	THROTTLES("throttleReadBpsDevice", read_bps),
	THROTTLES("throttleWriteBpsDevice", write_bps),
	THROTTLES("throttleReadIOPSDevice", read_iops),
	THROTTLES("throttleWriteIOPSDevice", write_iops),
};
static const struct shape block_io_shape =
	SHAPE(struct spec_block_io, block_io_fields, UNKNOWN_IGNORED);

static const struct field hugepage_fields[] = {
	{ "pageSize", read_page_size, offsetof(struct spec_hugepage_limit, page_size),
	  FIELD_REQUIRED },
	{ "limit", read_u64, offsetof(struct spec_hugepage_limit, limit), FIELD_REQUIRED },
};
static const struct shape hugepage_shape =
	SHAPE(struct spec_hugepage_limit, hugepage_fields, UNKNOWN_IGNORED);

static const struct field priority_fields[] = {
	{ "name", read_word, offsetof(struct spec_network_priority, name), FIELD_REQUIRED },
	{ "priority", read_u32, offsetof(struct spec_network_priority, priority), FIELD_REQUIRED },
};
static const struct shape priority_shape =
	SHAPE(struct spec_network_priority, priority_fields, UNKNOWN_IGNORED);

static const struct field network_fields[] = {
	{ "classID", read_maybe_u64, offsetof(struct spec_network, class_id) },
	{ "priorities", read_object_list, offsetof(struct spec_network, priorities), 0,
	  &priority_shape },
};
static const struct shape network_shape =
	SHAPE(struct spec_network, network_fields, UNKNOWN_IGNORED);

static const struct field rdma_fields[] = {
	{ "hcaHandles", read_maybe_u64, offsetof(struct spec_rdma_limit, hca_handles) },
	{ "hcaObjects", read_maybe_u64, offsetof(struct spec_rdma_limit, hca_objects) },
};
static const struct shape rdma_shape = SHAPE(struct spec_rdma_limit, rdma_fields, UNKNOWN_IGNORED);

static FIELD_READER(read_rdma)
{
	struct spec_rdma_limits *limits = out;

	if (node_expect(node, NODE_MAP, err) < 0)
		return -1;
	node_for_each (member, node) {
		struct spec_rdma_limit *limit = list_push(how->arena, limits);

		limit->device = member->key;
		if (check_word(member, member->key, err) < 0 ||
		    fields_read(how->arena, &rdma_shape, member, limit, err) < 0)
			return -1;
	}
	return 0;
}

/* Each key is opened as a file in the container's group. Of the "cgroup." files, only those that
 * hold a setting may be named: the others move, stop or kill processes. */
static FIELD_READER(read_unified)
{
	if (read_pairs(how, node, out, err) < 0)
		return -1;
	node_for_each (member, node) {
		struct slice key = slice_of(member->key);
		struct slice controller;

		if (key.len > 100 || !is_made_of(member->key, LOWER UPPER DIGITS "._") ||
		    !slice_cut(&key, '.', &controller) || !controller.len || !key.len)
			return node_error(member, err, "must be named CONTROLLER.FILE");
		if (slice_is(controller, "cgroup") && !slice_is(key, "pressure") &&
		    !slice_strip_prefix(&key, "max."))
			return node_error(member, err, "is not a resource");
	}
	return 0;
}

static const struct field resources_fields[] = {
	{ "devices", read_object_list, offsetof(struct spec_resources, devices), 0, &device_shape },
	{ "memory", read_object, offsetof(struct spec_resources, memory), 0, &memory_shape },
	{ "cpu", read_object, offsetof(struct spec_resources, cpu), 0, &cpu_shape },
	{ "pids", read_object, offsetof(struct spec_resources, pids), 0, &pids_shape },
	{ "blockIO", read_object, offsetof(struct spec_resources, block_io), 0, &block_io_shape },
	{ "hugepageLimits", read_object_list, offsetof(struct spec_resources, hugepage_limits), 0,
	  &hugepage_shape },
	{ "network", read_object, offsetof(struct spec_resources, network), 0, &network_shape },
	{ "rdma", read_rdma, offsetof(struct spec_resources, rdma) },
	{ "unified", read_unified, offsetof(struct spec_resources, unified) },
};
static const struct shape resources_shape =
	SHAPE(struct spec_resources, resources_fields, UNKNOWN_IGNORED);

FIELD_READER(spec_read_resources)
{
	const struct spec_resources *resources = out;

	if (fields_read(how->arena, &resources_shape, node, out, err) < 0)
		return -1;
	if (resources->devices.count > SPEC_MAX_DEVICE_RULES)
		return node_error(node_get(node, "devices"), err, "has more than %d rules",
				  SPEC_MAX_DEVICE_RULES);
	return 0;
}

int spec_parse_resources(struct arena *arena, const char *name, struct slice text,
			 struct spec_resources *resources, struct error *err)
{
	const struct node *root;

	if (json_parse(arena, name, text, &root, err) < 0)
		return -1;
	*resources = (struct spec_resources){ 0 };
	return spec_read_resources(&(struct reading){ arena }, root, resources, err);
}
