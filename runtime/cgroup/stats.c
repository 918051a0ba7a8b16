/* stats.c: the task's use of resources, in the JSON that go-runc reads.
 *
 * Times are in nanoseconds and sizes in bytes. What the host does not count is 0. */
#include "lib/file.h"
#include "lib/json_writer.h"
#include "runtime/cgroup/control.h"

enum {
	MAX_FILE_BYTES = 1 << 20
};

struct stats {
	struct arena *arena;
	const struct cgroup *cgroup;
	struct buffer *json;
	bool v2;
};

/* The controller is the first part of the file's name. Empty if either is missing. */
static struct slice read_text_of(const struct stats *s, const char *file)
{
	const char *controller = arena_strndup(s->arena, file, strcspn(file, "."));
	struct slice text = SLICE("");
	struct group group;
	struct error ignored;

	if (layout_task(s->cgroup, controller, &group, &ignored) == 0) {
		group = control_path(&group, file);
		file_load(s->arena, AT_FDCWD, group.path, MAX_FILE_BYTES, &text, &ignored);
	}
	return text;
}

static uint64_t number_in(const struct stats *s, const char *prefix, const char *suffix)
{
	return control_number(read_text_of(s, arena_printf(s->arena, "%s.%s", prefix, suffix)));
}

static uint64_t keyed_in(const struct stats *s, const char *prefix, const char *suffix,
			 const char *key)
{
	return control_keyed_number(
		read_text_of(s, arena_printf(s->arena, "%s.%s", prefix, suffix)).ptr, key);
}

static void put_cpu(const struct stats *s)
{
	const char *stat = read_text_of(s, "cpu.stat").ptr;
	struct slice per_cpu = slice_trim(read_text_of(s, "cpuacct.usage_percpu"));
	struct slice word;

	json_open_map(s->json, "cpu");
	json_open_map(s->json, "usage");
	if (s->v2) {
		json_put_u64(s->json, "total", control_keyed_number(stat, "usage_usec") * 1000);
		json_put_u64(s->json, "kernel", control_keyed_number(stat, "system_usec") * 1000);
		json_put_u64(s->json, "user", control_keyed_number(stat, "user_usec") * 1000);
	} else {
		json_put_u64(s->json, "total", number_in(s, "cpuacct", "usage"));
		json_put_u64(s->json, "kernel", number_in(s, "cpuacct", "usage_sys"));
		json_put_u64(s->json, "user", number_in(s, "cpuacct", "usage_user"));
		json_open_list(s->json, "percpu");
		while (slice_next(&per_cpu, ' ', &word))
			json_put_u64(s->json, NULL, control_number(word));
		json_close_list(s->json);
	}
	json_close_map(s->json);
	json_open_map(s->json, "throttling");
	json_put_u64(s->json, "periods", control_keyed_number(stat, "nr_periods"));
	json_put_u64(s->json, "throttledPeriods", control_keyed_number(stat, "nr_throttled"));
	json_put_u64(s->json, "throttledTime",
		     s->v2 ? control_keyed_number(stat, "throttled_usec") * 1000
			   : control_keyed_number(stat, "throttled_time"));
	json_close_map(s->json);
	json_close_map(s->json);
}

struct counter {
	uint64_t limit, usage, max, failcnt;
};

static struct counter read_counter(const struct stats *s, const char *prefix)
{
	if (s->v2)
		return (struct counter){ number_in(s, prefix, "max"),
					 number_in(s, prefix, "current"),
					 number_in(s, prefix, "peak"),
					 keyed_in(s, prefix, "events", "max") };
	return (struct counter){ number_in(s, prefix, "limit_in_bytes"),
				 number_in(s, prefix, "usage_in_bytes"),
				 number_in(s, prefix, "max_usage_in_bytes"),
				 number_in(s, prefix, "failcnt") };
}

static void put_counter(const struct stats *s, const char *key, struct counter counter)
{
	json_open_map(s->json, key);
	json_put_u64(s->json, "limit", counter.limit);
	json_put_u64(s->json, "usage", counter.usage);
	json_put_u64(s->json, "max", counter.max);
	json_put_u64(s->json, "failcnt", counter.failcnt);
	json_close_map(s->json);
}

static void put_memory(const struct stats *s)
{
	struct slice stat = read_text_of(s, "memory.stat");
	struct counter memory = read_counter(s, "memory");
	struct counter swap = read_counter(s, s->v2 ? "memory.swap" : "memory.memsw");
	struct slice line;
	struct slice key;

	/* Readers expect v1's meaning: memory and swap together. */
	if (s->v2) {
		swap.usage += memory.usage;
		swap.max = 0;
		if (__builtin_add_overflow(swap.limit, memory.limit, &swap.limit))
			swap.limit = UINT64_MAX;
	}
	json_open_map(s->json, "memory");
	json_put_u64(s->json, "cache", control_keyed_number(stat.ptr, s->v2 ? "file" : "cache"));
	put_counter(s, "usage", memory);
	put_counter(s, "swap", swap);
	put_counter(s, "kernel", read_counter(s, "memory.kmem"));
	put_counter(s, "kernelTCP", read_counter(s, "memory.kmem.tcp"));
	json_open_map(s->json, "raw");
	while (slice_next(&stat, '\n', &line) && slice_cut(&line, ' ', &key))
		json_put_u64(s->json, arena_strndup(s->arena, key.ptr, key.len),
			     control_number(line));
	json_close_map(s->json);
	json_close_map(s->json);
}

static void put_pids(const struct stats *s)
{
	uint64_t limit = number_in(s, "pids", "max");

	json_open_map(s->json, "pids");
	json_put_u64(s->json, "current", number_in(s, "pids", "current"));
	json_put_u64(s->json, "limit", limit == UINT64_MAX ? 0 : limit);
	json_close_map(s->json);
}

static void put_io_entry(const struct stats *s, struct slice device, struct slice op,
			 struct slice value)
{
	struct slice major;

	if (!slice_cut(&device, ':', &major))
		return;
	json_open_map(s->json, NULL);
	json_put_u64(s->json, "major", control_number(major));
	json_put_u64(s->json, "minor", control_number(device));
	json_put_slice(s->json, "op", op);
	json_put_u64(s->json, "value", control_number(value));
	json_close_map(s->json);
}

/* v1 has lines "8:0 Read 512", and v2 "8:0 rbytes=512 wbytes=0 rios=1 wios=0". */
static void put_io_list(const struct stats *s, const char *key, const char *v1_file,
			const char *v2_read, const char *v2_write)
{
	struct slice text = read_text_of(s, s->v2 ? "io.stat" : v1_file);
	struct slice line;
	struct slice device;
	struct slice word;

	json_open_list(s->json, key);
	while (slice_next(&text, '\n', &line) && slice_cut(&line, ' ', &device)) {
		if (!s->v2 && slice_cut(&line, ' ', &word))
			put_io_entry(s, device, word, line);
		while (s->v2 && slice_next(&line, ' ', &word)) {
			if (slice_strip_prefix(&word, v2_read))
				put_io_entry(s, device, SLICE("Read"), word);
			else if (slice_strip_prefix(&word, v2_write))
				put_io_entry(s, device, SLICE("Write"), word);
		}
	}
	json_close_list(s->json);
}

static void put_hugetlb(const struct stats *s)
{
	struct group group;
	struct error ignored;
	auto_closedir DIR *dir = layout_task(s->cgroup, "hugetlb", &group, &ignored) < 0
					 ? NULL
					 : opendir(group.path);

	json_open_map(s->json, "hugetlb");
	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		struct slice size = slice_of(entry->d_name);

		if (!slice_strip_prefix(&size, "hugetlb.") ||
		    !slice_strip_suffix(&size, s->v2 ? ".current" : ".usage_in_bytes") ||
		    slice_has(size, '.'))
			continue;
		put_counter(
			s, arena_strndup(s->arena, size.ptr, size.len),
			read_counter(s, arena_printf(s->arena, "hugetlb.%.*s", SLICE_ARGS(size))));
	}
	json_close_map(s->json);
}

int cgroup_write_stats(const struct cgroup *cgroup, struct buffer *json, const char *key,
		       struct error *err)
{
	auto_arena struct arena arena = { 0 };
	struct stats s = { &arena, cgroup, json, cgroup->mode == CGROUP_V2 };
	struct group group;

	if (cgroup->mode == CGROUP_NONE)
		return layout_task(cgroup, "memory", &group, err);
	json_open_map(json, key);
	put_cpu(&s);
	put_memory(&s);
	put_pids(&s);
	json_open_map(json, "blkio");
	put_io_list(&s, "ioServiceBytesRecursive", "blkio.throttle.io_service_bytes_recursive",
		    "rbytes=", "wbytes=");
	put_io_list(&s, "ioServicedRecursive", "blkio.throttle.io_serviced_recursive",
		    "rios=", "wios=");
	json_close_map(json);
	put_hugetlb(&s);
	json_close_map(json);
	return 0;
}
