/* checkpoint.c: have CRIU save a container. */
#include <fcntl.h>

#include "runtime/criu/outside.h"
#include "runtime/criu/worker.h"

static int set_page_server(struct request *request, const char *server, struct error *err)
{
	CriuPageServerInfo *info = arena_alloc(request->arena, sizeof(*info));
	const char *colon = strrchr(server, ':');
	uint64_t port;

	if (!colon || colon == server || !slice_to_u64(slice_of(colon + 1), &port) || !port ||
	    port > UINT16_MAX)
		return error_set(err, EINVAL, "--page-server must be ADDRESS:PORT");

	struct slice address = { server, (size_t)(colon - server) };

	if (slice_strip_prefix(&address, "["))
		slice_strip_suffix(&address, "]");
	criu_page_server_info__init(info);
	info->address = arena_strndup(request->arena, address.ptr, address.len);
	info->has_port = true;
	info->port = (int32_t)port;
	request->options.ps = info;
	return 0;
}

/* Through the freezer CRIU can take hold of a container that is paused, or forks without rest. */
static void set_freezer(struct request *request, const struct cgroup *cgroup)
{
	struct cgroup_views views = cgroup_get_views(request->arena, cgroup);

	list_for_each (view, &views)
		if (!*view->name || strstr(view->name, "freezer"))
			request->options.freeze_cgroup = (char *)view->path;
}

static int set_options(struct request *request, const struct container *container,
		       const struct criu_settings *settings, struct error *err)
{
	request->options.root = (char *)container->rootfs;
	request->options.parent_img = (char *)settings->parent_path;
	request_set(request, pid, container->pid);
	request_set(request, leave_running, settings->leave_running);
	if (settings->pre_dump || settings->parent_path)
		request_set(request, track_mem, true);
	set_freezer(request, container->cgroup);
	if (settings->parent_path &&
	    (settings->parent_path[0] == '/' ||
	     faccessat(request->image_fd, settings->parent_path, F_OK, 0) < 0))
		return error_set(
			err, EINVAL,
			"--parent-path must lead from --image-path to an earlier checkpoint");
	return settings->page_server ? set_page_server(request, settings->page_server, err) : 0;
}

static int on_notice(void *context, const struct worker_notice *notice, struct error *err)
{
	int *status_fd = context;

	if (*status_fd < 0 || strcmp(notice->step, "status-ready") != 0)
		return 0;
	if (write(*status_fd, "", 1) < 0)
		return error_errno(err, "write to --status-fd");
	close_fd(status_fd);
	return 0;
}

int criu_checkpoint(const struct container *container, const struct criu_settings *settings,
		    struct error *err)
{
	auto_request struct request request = { 0 };
	CriuReqType type = settings->pre_dump ? CRIU_REQ_TYPE__PRE_DUMP : CRIU_REQ_TYPE__DUMP;
	int status_fd = settings->status_fd;
	struct worker_plan plan = { .on_notice = on_notice, .context = &status_fd };
	struct spec spec;

	if (lifecycle_expect(container, 1 << STATUS_RUNNING | 1 << STATUS_PAUSED, err) < 0 ||
	    container_read_spec(container, &spec, err) < 0 ||
	    request_check(container->task != NULL, &spec, err) < 0 ||
	    request_init(container->arena, type, settings, &request, err) < 0 ||
	    set_options(&request, container, settings, err) < 0 ||
	    outside_name(&request, &spec, container, err) < 0 ||
	    worker_run(&request, &plan, err) < 0)
		return -1;
	return settings->leave_running || settings->pre_dump ? 0
							     : lifecycle_destroy(container, err);
}
