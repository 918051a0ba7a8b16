#include "runtime/criu/request.h"

#include <sched.h>

#include "lib/file.h"

enum {
	LOG_LEVEL = 4
};

static const struct choice cgroup_modes[] = {
	{ "soft", CRIU_CG_MODE__SOFT },
	{ "full", CRIU_CG_MODE__FULL },
	{ "strict", CRIU_CG_MODE__STRICT },
	{ "ignore", CRIU_CG_MODE__IGNORE },
	{ NULL },
};

int request_check(bool confined, const struct spec *spec, struct error *err)
{
	if (confined)
		return error_set(
			err, ENOTSUP,
			"a confined task cannot be checkpointed or restored, because CRIU "
			"would bring it back without its Landlock rules; this needs a policy "
			"with \"unconfined: true\"");
	if (!spec_creates_namespace(spec, CLONE_NEWNS))
		return error_set(err, ENOTSUP,
				 "CRIU needs a container with a mount namespace of its own");
	return 0;
}

int request_open(struct request *request, const char *path, int flags, struct error *err)
{
	int fd = open(path, flags | O_CLOEXEC);

	if (fd < 0)
		return error_errno(err, "open %s", path);
	*list_push(request->arena, &request->fds) = (uint32_t)fd;
	return fd;
}

/* The names of the logs are those that Podman and containerd look for. */
static int open_folders(struct request *request, const struct criu_settings *settings,
			struct error *err)
{
	bool restores = request->type == CRIU_REQ_TYPE__RESTORE;
	const char *work_path = settings->work_path ?: settings->image_path;

	if (!restores && file_make_dirs(settings->image_path, 0700, err) < 0)
		return -1;
	request->image_fd = request_open(request, settings->image_path, O_DIRECTORY, err);
	if (request->image_fd < 0 || file_make_dirs(work_path, 0700, err) < 0)
		return -1;

	auto_free char *real_path = realpath(work_path, NULL);

	if (!real_path)
		return error_errno(err, "--work-path %s", work_path);
	request->work_path = arena_strdup(request->arena, real_path);
	request->options.images_dir_fd = request->image_fd;
	request->options.log_file = restores ? "restore.log" : "dump.log";
	request_set(request, log_level, LOG_LEVEL);
	return 0;
}

static int set_choices(struct request *request, const struct criu_settings *settings,
		       struct error *err)
{
	const struct choice *mode = cgroup_modes;

	while (settings->cgroups_mode && mode->name &&
	       strcmp(mode->name, settings->cgroups_mode) != 0)
		mode++;
	if (!mode->name)
		return error_set(err, EINVAL,
				 "--manage-cgroups-mode must be soft, full, strict or ignore");
	request_set(request, manage_cgroups_mode, (CriuCgMode)mode->value);
	list_for_each (name, &settings->empty_namespaces) {
		if (strcmp(*name, "network") != 0)
			return error_set(err, EINVAL, "--empty-ns must be \"network\"");
		request_set(request, empty_ns, CLONE_NEWNET);
	}
	return 0;
}

/* A flag that was not given stays unset, so that CRIU's own configuration file can supply it. */
#define SET_FLAG(field, given) (request->options.has_##field = request->options.field = (given))

int request_init(struct arena *arena, CriuReqType type, const struct criu_settings *settings,
		 struct request *request, struct error *err)
{
	*request = (struct request){ .arena = arena, .type = type, .options = CRIU_OPTS__INIT };
	SET_FLAG(tcp_established, settings->tcp_established);
	SET_FLAG(tcp_close, settings->tcp_close);
	SET_FLAG(tcp_skip_in_flight, settings->tcp_skip_in_flight);
	SET_FLAG(ext_unix_sk, settings->external_unix_sockets);
	SET_FLAG(shell_job, settings->shell_job);
	SET_FLAG(file_locks, settings->file_locks);
	SET_FLAG(link_remap, settings->link_remap);
	SET_FLAG(lazy_pages, settings->lazy_pages);
	SET_FLAG(auto_dedup, settings->auto_dedup);
	request_set(request, notify_scripts, true);
	request_set(request, orphan_pts_master, true);
	request_set(request, evasive_devices, true);
	return set_choices(request, settings, err) < 0 ? -1 : open_folders(request, settings, err);
}

void request_clear(struct request *request)
{
	list_for_each (fd, &request->fds)
		close((int)*fd);
	request->fds.count = 0;
}

void request_add_mount(struct request *request, const char *key, const char *value)
{
	ExtMountMap *mount = arena_alloc(request->arena, sizeof(*mount));

	ext_mount_map__init(mount);
	mount->key = (char *)key;
	mount->val = (char *)value;
	*list_push(request->arena, &request->mounts) = mount;
}

void request_add_inherited(struct request *request, const char *key, int fd)
{
	InheritFd *inherited = arena_alloc(request->arena, sizeof(*inherited));

	inherit_fd__init(inherited);
	inherited->key = (char *)key;
	inherited->fd = fd;
	*list_push(request->arena, &request->inherited) = inherited;
}

#define SET_LIST(field, list) \
	(options->field = (void *)request->list.items, options->n_##field = request->list.count)

struct slice request_pack(struct request *request)
{
	CriuOpts *options = &request->options;
	CriuReq message = CRIU_REQ__INIT;

	SET_LIST(external, externals);
	SET_LIST(ext_mnt, mounts);
	SET_LIST(inherit_fd, inherited);
	SET_LIST(join_ns, joined);
	SET_LIST(cg_root, cgroup_roots);
	message.type = request->type;
	message.opts = options;

	uint8_t *bytes = arena_alloc(request->arena, criu_req__get_packed_size(&message));

	return (struct slice){ (const char *)bytes, criu_req__pack(&message, bytes) };
}
