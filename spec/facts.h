/* facts.h: all that planning knows of the host. The runtime gathers it; tests make it up. */
#pragma once

#include "policy/policy.h"
#include "spec/spec.h"

/* How the runtime was called. */
struct caller_facts {
	bool under_conmon; /* annotations may have come from the image */
	bool cri;          /* "--caller cri" */
	const char *pinned_policy;
	const char *default_policy;
	const char *guard; /* this host's token, or NULL */
	const char *user;  /* the login user, else the real one */
};

/* A file or folder on the host that the task would see. */
struct source_facts {
	const char *path; /* with links resolved; NULL if this mount has no source on the host */
	struct file_id id;
	mode_t mode;
	dev_t device_number;
	uint32_t uid, gid;
	bool on_tmpfs, on_procfs;
};

/* A path that holds fortrun's configuration, state or secrets. */
struct guarded_path {
	const char *path;
	struct {
		LIST(struct file_id);
	} lineage; /* it and its parents, which tell another name for them */
};

struct host_facts {
	bool rootless;
	/* The mappings of the runtime's own user namespace; empty when that is the host's. */
	struct spec_id_mappings own_uids, own_gids;
	int landlock_abi;
	const char *why_no_limits; /* NULL if a cgroup can limit the task */
	int joins_host_namespaces; /* CLONE_NEW* of each namespace path that is the runtime's own */
	unsigned passed_fds;
	const char *hostname;
	dev_t shm_device; /* of the host's /dev/shm */
	struct source_facts root;
	struct source_facts *sources; /* one for each of the configuration's mounts */
	struct {
		LIST(struct guarded_path);
	} guarded;
};
