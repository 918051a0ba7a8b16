#include "shim/metrics.h"

#include "lib/json.h"
#include "shim/api/metrics.pb-c.h"

enum {
	MAX_STATS_BYTES = 1 << 20
};

static uint64_t number_of(const struct node *node)
{
	uint64_t value = 0;

	return node && slice_to_u64(slice_of(node->text), &value) ? value : 0;
}

static uint64_t number_at(const struct node *map, const char *key)
{
	return number_of(node_get(map, key));
}

static void *convert(struct arena *arena, const ProtobufCMessageDescriptor *type,
		     const struct node *map);

static void set_value(struct arena *arena, const ProtobufCFieldDescriptor *field,
		      const struct node *node, void *values, size_t index)
{
	if (field->type == PROTOBUF_C_TYPE_MESSAGE)
		((void **)values)[index] = convert(arena, field->descriptor, node);
	else if (field->type == PROTOBUF_C_TYPE_STRING)
		((const char **)values)[index] = node->text;
	else
		((uint64_t *)values)[index] = number_of(node);
}

/* Each field takes the member of its name; the lines of memory.stat are under "raw". */
static void *convert(struct arena *arena, const ProtobufCMessageDescriptor *type,
		     const struct node *map)
{
	char *message = message_new(arena, type);

	for (const ProtobufCFieldDescriptor *field = type->fields;
	     field < type->fields + type->n_fields; field++) {
		const struct node *node =
			node_get(map, field->name) ?: node_get(node_get(map, "raw"), field->name);

		if (node && field->label != PROTOBUF_C_LABEL_REPEATED) {
			set_value(arena, field, node, message + field->offset, 0);
		} else if (node) {
			void *values = arena_array(arena, node->count + 1, sizeof(uint64_t));
			size_t *count = (size_t *)(message + field->quantifier_offset);

			*(void **)(message + field->offset) = values;
			node_for_each (item, node)
				set_value(arena, field, item, values, (*count)++);
		}
	}
	return message;
}

static Any *metrics_v1(struct arena *arena, const struct node *stats)
{
	MetricsV1 *metrics = convert(arena, &metrics_v1__descriptor, stats);
	const struct node *sizes = node_get(stats, "hugetlb");

	metrics->huge_pages = arena_array(arena, sizes->count + 1, sizeof(HugePagesV1 *));
	node_for_each (size, sizes) {
		HugePagesV1 *pages = convert(arena, &huge_pages_v1__descriptor, size);

		pages->page_size = arena_strdup(arena, size->key);
		metrics->huge_pages[metrics->n_huge_pages++] = pages;
	}
	return message_wrap(arena, "io.containerd.cgroups.v1.Metrics", &metrics->base);
}

static CpuV2 *cpu_v2(struct arena *arena, const struct node *stats)
{
	const CpuV1 *in_ns = convert(arena, &cpu_v1__descriptor, stats);
	CpuV2 *cpu = message_new(arena, &cpu_v2__descriptor);

	cpu->usage_usec = in_ns->usage->total / 1000;
	cpu->user_usec = in_ns->usage->user / 1000;
	cpu->system_usec = in_ns->usage->kernel / 1000;
	cpu->nr_periods = in_ns->throttling->periods;
	cpu->nr_throttled = in_ns->throttling->throttledperiods;
	cpu->throttled_usec = in_ns->throttling->throttledtime / 1000;
	return cpu;
}

/* The statistics count swap together with memory, and v2 counts it alone. */
static MemoryV2 *memory_v2(struct arena *arena, const struct node *stats)
{
	MemoryV2 *memory = convert(arena, &memory_v2__descriptor, node_get(stats, "raw"));
	const struct node *usage = node_get(stats, "usage");
	const struct node *both = node_get(stats, "swap");
	uint64_t limit = number_at(both, "limit");

	memory->usage = number_at(usage, "usage");
	memory->usage_limit = number_at(usage, "limit");
	memory->max_usage = number_at(usage, "max");
	memory->swap_usage = number_at(both, "usage") - memory->usage;
	memory->swap_limit = limit == UINT64_MAX ? limit : limit - memory->usage_limit;
	return memory;
}

static IoEntryV2 *find_device(struct arena *arena, IoV2 *io, const IoEntryV1 *line)
{
	for (size_t i = 0; i < io->n_usage; i++)
		if (io->usage[i]->major == line->major && io->usage[i]->minor == line->minor)
			return io->usage[i];

	IoEntryV2 *device = message_new(arena, &io_entry_v2__descriptor);

	device->major = line->major;
	device->minor = line->minor;
	return io->usage[io->n_usage++] = device;
}

static IoV2 *io_v2(struct arena *arena, const struct node *stats)
{
	const IoV1 *lines = convert(arena, &io_v1__descriptor, stats);
	size_t of_bytes = lines->n_ioservicebytesrecursive;
	size_t count = of_bytes + lines->n_ioservicedrecursive;
	IoV2 *io = message_new(arena, &io_v2__descriptor);

	io->usage = arena_array(arena, count + 1, sizeof(IoEntryV2 *));
	for (size_t i = 0; i < count; i++) {
		const IoEntryV1 *line = i < of_bytes ? lines->ioservicebytesrecursive[i]
						     : lines->ioservicedrecursive[i - of_bytes];
		IoEntryV2 *device = find_device(arena, io, line);

		if (strcmp(line->op, "Read") == 0)
			*(i < of_bytes ? &device->rbytes : &device->rios) = line->value;
		else
			*(i < of_bytes ? &device->wbytes : &device->wios) = line->value;
	}
	return io;
}

static Any *metrics_v2(struct arena *arena, const struct node *stats, struct cgroup_hits hits)
{
	MemoryEventsV2 events = MEMORY_EVENTS_V2__INIT;
	MetricsV2 metrics = METRICS_V2__INIT;
	const struct node *memory = node_get(stats, "memory");
	const struct node *sizes = node_get(stats, "hugetlb");

	events.max = number_at(node_get(memory, "usage"), "failcnt");
	events.oom = hits.ooms;
	events.oom_kill = hits.oom_kills;
	metrics.memory_events = &events;
	metrics.pids = convert(arena, &pid_count__descriptor, node_get(stats, "pids"));
	metrics.cpu = cpu_v2(arena, node_get(stats, "cpu"));
	metrics.memory = memory_v2(arena, memory);
	metrics.io = io_v2(arena, node_get(stats, "blkio"));
	metrics.huge_pages = arena_array(arena, sizes->count + 1, sizeof(HugePagesV2 *));
	node_for_each (size, sizes) {
		HugePagesV2 *pages = convert(arena, &huge_pages_v2__descriptor, size);

		pages->page_size = arena_strdup(arena, size->key);
		metrics.huge_pages[metrics.n_huge_pages++] = pages;
	}
	return message_wrap(arena, "io.containerd.cgroups.v2.Metrics", &metrics.base);
}

int metrics_read(struct arena *arena, const struct cgroup *cgroup, struct cgroup_hits hits,
		 Any **metrics, struct error *err)
{
	auto_buffer struct buffer json = BUFFER_MAX(MAX_STATS_BYTES);
	const struct node *stats;

	if (cgroup_write_stats(cgroup, &json, NULL, err) < 0 ||
	    buffer_check(&json, "the statistics", err) < 0 ||
	    json_parse(arena, "the statistics", buffer_slice(&json), &stats, err) < 0)
		return -1;
	*metrics = strcmp(cgroup_version(cgroup), "v2") == 0 ? metrics_v2(arena, stats, hits)
							     : metrics_v1(arena, stats);
	return 0;
}
