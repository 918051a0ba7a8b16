/* criu.h: save a running container's processes to a folder, and bring them back, through CRIU.
 *
 * CRIU cannot read a Landlock domain, and restores a process without it and without a word. So
 * both refuse a confined task. */
#pragma once

#include "runtime/lifecycle.h"

/* The flags of both commands. */
struct criu_settings {
	const char *image_path;
	const char *work_path; /* for CRIU's log; NULL for the image's folder */
	const char *cgroups_mode;
	struct strings empty_namespaces;
	bool tcp_established, tcp_close, tcp_skip_in_flight;
	bool external_unix_sockets, shell_job, file_locks, link_remap;
	bool lazy_pages, auto_dedup;

	/* Checkpoint only: */
	bool leave_running, pre_dump;
	const char *parent_path; /* from the image's folder */
	const char *page_server; /* ADDRESS:PORT */
	int status_fd;           /* gets a NUL once lazy pages are served; or -1 */

	/* Restore only: */
	const char *lsm_profile, *lsm_mount_context;
};

/* The container is locked. Unless it is left running, it is destroyed afterwards. */
int criu_checkpoint(const struct container *container, const struct criu_settings *settings,
		    struct error *err);
/* As create and start together. A failure leaves nothing behind. */
int criu_restore(const struct runtime *runtime, const char *id,
		 const struct create_options *options, const struct criu_settings *settings,
		 struct started *started, struct error *err);
