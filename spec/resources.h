/* resources.h: linux.resources of an OCI configuration. */
#pragma once

#include "lib/fields.h"

enum {
	SPEC_MAX_DEVICE_RULES = 1000
};

struct spec_device_rule {
	bool allow;
	const char *type;              /* "a", "b" or "c"; NULL is "a" */
	struct maybe_i64 major, minor; /* absent or negative: any */
	const char *access;            /* of "rwm"; NULL is all three */
};

struct spec_memory {
	struct maybe_i64 limit, reservation, swap, kernel, kernel_tcp;
	struct maybe_u64 swappiness;
	struct maybe_bool disable_oom_killer, use_hierarchy;
	bool check_before_update;
};

struct spec_cpu {
	struct maybe_u64 shares, burst, period, realtime_period;
	struct maybe_i64 quota, realtime_runtime, idle;
	const char *cpus, *mems;
};

struct spec_block_weight {
	int64_t major, minor;
	struct maybe_u64 weight, leaf_weight;
};

struct spec_block_throttle {
	int64_t major, minor;
	uint64_t rate;
};

struct spec_block_throttles {
	LIST(struct spec_block_throttle);
};

struct spec_block_io {
	struct maybe_u64 weight, leaf_weight;
	struct {
		LIST(struct spec_block_weight);
	} weight_devices;
	struct spec_block_throttles read_bps, write_bps, read_iops, write_iops;
};

struct spec_hugepage_limit {
	const char *page_size;
	uint64_t limit;
};

struct spec_network_priority {
	const char *name;
	uint32_t priority;
};

struct spec_network {
	struct maybe_u64 class_id;
	struct {
		LIST(struct spec_network_priority);
	} priorities;
};

struct spec_rdma_limit {
	const char *device;
	struct maybe_u64 hca_handles, hca_objects;
};

struct spec_resources {
	struct spec_device_rules {
		LIST(struct spec_device_rule);
	} devices;
	struct spec_memory memory;
	struct spec_cpu cpu;
	struct spec_pids {
		struct maybe_i64 limit; /* 0 and negative values mean no limit */
	} pids;
	struct spec_block_io block_io;
	struct {
		LIST(struct spec_hugepage_limit);
	} hugepage_limits;
	struct spec_network network;
	struct spec_rdma_limits {
		LIST(struct spec_rdma_limit);
	} rdma;
	struct pairs unified;
};

/* Reads and checks a struct spec_resources. */
field_reader spec_read_resources;
/* The document that "update" is given: the same object, standing alone. */
int spec_parse_resources(struct arena *arena, const char *name, struct slice text,
			 struct spec_resources *resources, struct error *err);
