/* spec.h: an OCI runtime configuration, as config.json gives it.
 *
 * Names follow the specification. An absent string or optional object is NULL, and an absent list
 * is empty. Everything lives in the arena that it was read into. */
#pragma once

#include <sys/types.h>

#include "hooks/lifecycle.h"
#include "lib/fields.h"
#include "spec/resources.h"
#include "spec/seccomp.h"

#define SPEC_VERSION "1.3.0"

enum {
	SPEC_MAX_BYTES = 16 * 1024 * 1024,
	SPEC_MAX_MOUNTS = 8192,
};

struct spec_user {
	uint32_t uid, gid;
	struct maybe_u64 umask;
	struct numbers additional_gids;
};

/* A bit for each capability. */
struct spec_capabilities {
	uint64_t bounding, effective, inheritable, permitted, ambient;
	struct strings unknown; /* names that deserve a warning, not an error */
};

struct spec_rlimit {
	int type; /* RLIMIT_* */
	uint64_t soft, hard;
};

struct spec_scheduler {
	int policy; /* SCHED_* */
	int64_t nice, priority;
	unsigned flags;
	uint64_t runtime, deadline, period;
};

struct spec_io_priority {
	enum {
		IO_CLASS_REALTIME = 1,
		IO_CLASS_BEST_EFFORT,
		IO_CLASS_IDLE
	} class;
	uint32_t priority;
};

struct spec_process {
	bool terminal;
	struct spec_console_size {
		uint32_t height, width;
	} console_size;
	struct spec_user user;
	struct strings args, env;
	const char *cwd;
	struct spec_capabilities *capabilities;
	struct spec_rlimits {
		LIST(struct spec_rlimit);
	} rlimits;
	bool no_new_privileges;
	const char *apparmor_profile, *selinux_label;
	struct maybe_i64 oom_score_adj;
	struct spec_scheduler *scheduler;
	struct spec_io_priority *io_priority;
	struct spec_affinity {
		const char *initial, *final;
	} exec_cpu_affinity;
};

struct spec_id_mapping {
	uint32_t container_id, host_id, size;
};

struct spec_id_mappings {
	LIST(struct spec_id_mapping);
};

struct file_id {
	dev_t device;
	ino_t inode;
};

struct spec_mount {
	const char *destination, *type, *source;
	struct strings options;
	struct spec_id_mappings uid_mappings, gid_mappings;
	/* The rest is set by a plan, never by config.json. */
	struct file_id judged; /* if set, the source must still be this file */
	uint64_t rights;       /* what Landlock allows on and below the mount */
	bool idmap_optional;
};

struct spec_mounts {
	LIST(struct spec_mount);
};

struct spec_hooks {
	struct spec_hook_list prestart, create_runtime, create_container, start_container,
		poststart, poststop;
};

struct spec_namespace {
	int type;         /* CLONE_NEW* */
	const char *path; /* NULL for a new one */
};

struct spec_namespaces {
	LIST(struct spec_namespace);
};

struct spec_device {
	const char *path;
	int type; /* S_IFCHR, S_IFBLK or S_IFIFO */
	uint32_t major, minor;
	struct maybe_u64 file_mode;
	uint32_t uid, gid;
};

struct spec_time_offset {
	int64_t secs;
	uint32_t nanosecs;
};

struct spec_time_offsets {
	struct spec_time_offset *monotonic, *boottime;
};

struct spec_personality {
	int domain; /* PER_* */
	struct strings flags;
};

struct spec_memory_policy {
	int mode; /* MPOL_* */
	const char *nodes;
	unsigned flags;
};

struct spec_intel_rdt {
	const char *clos_id, *l3_cache_schema, *mem_bw_schema;
	struct strings schemata;
	bool enable_monitoring;
};

struct spec_linux {
	struct spec_namespaces namespaces;
	struct spec_id_mappings uid_mappings, gid_mappings;
	struct spec_time_offsets time_offsets;
	struct {
		LIST(struct spec_device);
	} devices;
	struct pairs net_devices; /* the host's name, and the container's */
	const char *cgroups_path;
	struct spec_resources resources;
	struct spec_intel_rdt *intel_rdt;
	struct spec_memory_policy *memory_policy;
	struct pairs sysctl;
	struct spec_seccomp *seccomp;
	const char *rootfs_propagation;
	struct strings masked_paths, readonly_paths;
	const char *mount_label;
	struct spec_personality *personality;
};

struct spec {
	const char *oci_version;
	struct spec_root {
		const char *path;
		bool readonly;
	} root;
	struct spec_process *process;
	const char *hostname, *domainname;
	struct spec_mounts mounts;
	struct spec_hooks hooks;
	struct pairs annotations;
	struct spec_linux os; /* "linux", which is a predefined macro */
};

/* "name" appears in errors. Each checks what can be checked without looking at the host. */
int spec_parse(struct arena *arena, const char *name, struct slice text, struct spec *spec,
	       struct error *err);
int spec_parse_process(struct arena *arena, const char *name, struct slice text,
		       struct spec_process *process, struct error *err);

/* The specification's names for namespaces, and for resource limits. */
extern const struct choice spec_namespace_types[];
extern const struct choice spec_rlimit_types[];

/* NULL if the container shares the runtime's namespace of that type. */
const struct spec_namespace *spec_find_namespace(const struct spec *spec, int type);
bool spec_creates_namespace(const struct spec *spec, int type);
/* What a container's id is outside its user namespace. No mappings leave it as it is. */
bool spec_map_id(const struct spec_id_mappings *mappings, uint32_t id, uint32_t *host_id);
