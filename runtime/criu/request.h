/* request.h: put together what CRIU is asked to do. */
#pragma once

#include "runtime/criu/criu.h"
#include "runtime/criu/rpc.pb-c.h"

struct request {
	struct arena *arena;
	CriuReqType type;
	CriuOpts options;
	int image_fd;
	const char *work_path; /* absolute, without links */
	struct numbers fds;    /* ours to close; CRIU inherits them */
	struct strings externals;
	struct {
		LIST(ExtMountMap *);
	} mounts;
	struct {
		LIST(InheritFd *);
	} inherited;
	struct {
		LIST(JoinNamespace *);
	} joined;
	struct {
		LIST(CgroupRoot *);
	} cgroup_roots;
};

#define auto_request SCOPED(request_clear)

/* Sets an optional field that is not a pointer. */
#define request_set(request, field, value) \
	((request)->options.has_##field = true, (request)->options.field = (value))

/* Fails if the policy confines, or if the container is of a kind that CRIU cannot handle. */
int request_check(bool confined, const struct spec *spec, struct error *err);
/* Opens the folders, and takes over the settings that both commands have. */
int request_init(struct arena *arena, CriuReqType type, const struct criu_settings *settings,
		 struct request *request, struct error *err);
void request_clear(struct request *request);

/* Opens a file for CRIU, and returns the descriptor, which stays the request's. */
int request_open(struct request *request, const char *path, int flags, struct error *err);
void request_add_mount(struct request *request, const char *key, const char *value);
void request_add_inherited(struct request *request, const char *key, int fd);
/* The message, as it goes on the socket. */
struct slice request_pack(struct request *request);
