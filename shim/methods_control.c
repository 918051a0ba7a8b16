/* methods_control.c: the methods that act on a process that exists. */
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "runtime/criu/criu.h"
#include "shim/api/options.pb-c.h"
#include "shim/events.h"
#include "shim/methods.h"

/* Not in a worker: it has to get through to a task whose worker hangs. */
static int kill_init(struct call *call, const KillRequest *request, struct error *err)
{
	auto_container struct container container = NO_CONTAINER;

	if (task_open(call->task, &call->arena, CONTAINER_READ, &container, err) == 0 &&
	    lifecycle_kill(&container, (int)request->signal, request->all, err) == 0)
		return 0;
	if (err->code == ESRCH || err->code == ENOENT)
		return call_refuse(call, CODE_NOT_FOUND, err, "process already finished");
	return -1;
}

int method_kill(struct call *call, struct error *err)
{
	const KillRequest *request = call->request;

	if (request->signal >= NSIG)
		return call_refuse(call, CODE_INVALID_ARGUMENT, err, "%u is not a signal",
				   request->signal);
	if (!call->process->pid)
		return call_refuse(call, CODE_FAILED_PRECONDITION, err, "process not started");
	if (call->process->is_reaped)
		return call_refuse(call, CODE_NOT_FOUND, err, "process already finished");
	if (call->process == call->task->init)
		return kill_init(call, request, err);
	/* Its pid is not reused before we have reaped it. */
	return kill(call->process->pid, (int)request->signal) < 0 ? error_errno(err, "kill") : 0;
}

static int work_toggle_pause(void *context, __attribute__((unused)) struct outcome *outcome,
			     struct error *err)
{
	auto_container struct container container = NO_CONTAINER;
	struct call *call = context;

	if (task_open(call->task, &call->arena, CONTAINER_LOCK, &container, err) < 0)
		return -1;
	return lifecycle_pause(&container, call->process->phase == PHASE__RUNNING, err);
}

static int finish_toggle_pause(struct call *call, struct error *err)
{
	bool paused = call->process->phase == PHASE__RUNNING;

	if (call_check_outcome(call, err) < 0)
		return -1;
	call->process->phase = paused ? PHASE__PAUSED : PHASE__RUNNING;
	task_publish(call->task, paused ? "paused" : "resumed",
		     paused ? "TaskPaused" : "TaskResumed");
	return 0;
}

int method_pause(struct call *call, struct error *err)
{
	if (call->process->phase != PHASE__RUNNING)
		return call_refuse(call, CODE_FAILED_PRECONDITION, err, "container not running");
	return call_work(call, work_toggle_pause, finish_toggle_pause, err);
}

int method_resume(struct call *call, struct error *err)
{
	if (call->process->phase != PHASE__PAUSED)
		return call_refuse(call, CODE_FAILED_PRECONDITION, err, "container not paused");
	return call_work(call, work_toggle_pause, finish_toggle_pause, err);
}

static int work_update(void *context, __attribute__((unused)) struct outcome *outcome,
		       struct error *err)
{
	auto_container struct container container = NO_CONTAINER;
	struct spec_resources resources = { 0 };
	struct call *call = context;
	const UpdateRequest *request = call->request;

	if (spec_parse_resources(&call->arena, "resources",
				 message_bytes(request->resources->value), &resources, err) < 0 ||
	    task_open(call->task, &call->arena, CONTAINER_LOCK, &container, err) < 0)
		return -1;
	return lifecycle_update(&container, &resources, err);
}

static int finish_update(struct call *call, struct error *err)
{
	return call_check_outcome(call, err);
}

int method_update(struct call *call, struct error *err)
{
	const UpdateRequest *request = call->request;

	return request->resources ? call_work(call, work_update, finish_update, err) : 0;
}

static int work_checkpoint(void *context, __attribute__((unused)) struct outcome *outcome,
			   struct error *err)
{
	auto_container struct container container = NO_CONTAINER;
	struct call *call = context;
	const CheckpointRequest *request = call->request;
	const CheckpointOptions *options = message_unpack(
		&call->arena, &checkpoint_options__descriptor,
		request->options ? message_bytes(request->options->value) : SLICE(""));

	if (!options)
		return error_set(err, EINVAL, "the checkpoint's options are malformed");

	struct criu_settings settings = {
		.image_path = request->path,
		.work_path = options->work_path[0] ? options->work_path : NULL,
		.cgroups_mode = options->cgroups_mode[0] ? options->cgroups_mode : NULL,
		.tcp_established = options->open_tcp,
		.external_unix_sockets = options->external_unix_sockets,
		.shell_job = options->terminal,
		.file_locks = options->file_locks,
		.leave_running = !options->exit,
		.status_fd = -1,
	};

	for (size_t i = 0; i < options->n_empty_namespaces; i++)
		strings_add(&call->arena, &settings.empty_namespaces, options->empty_namespaces[i]);
	if (task_open(call->task, &call->arena, CONTAINER_LOCK, &container, err) < 0)
		return -1;
	return criu_checkpoint(&container, &settings, err);
}

static int finish_checkpoint(struct call *call, struct error *err)
{
	const CheckpointRequest *request = call->request;
	CheckpointedEvent event = CHECKPOINTED_EVENT__INIT;

	if (call_check_outcome(call, err) < 0)
		return -1;
	event.id = request->id;
	event.checkpoint = request->path;
	events_publish("checkpointed", "TaskCheckpointed", &event.base);
	return 0;
}

int method_checkpoint(struct call *call, struct error *err)
{
	return call_work(call, work_checkpoint, finish_checkpoint, err);
}

int method_resize(struct call *call, struct error *err)
{
	const ResizeRequest *request = call->request;
	struct winsize size = { (unsigned short)MIN(request->height, USHRT_MAX),
				(unsigned short)MIN(request->width, USHRT_MAX) };
	int fd = call->process->terminal_fd;

	return fd >= 0 && ioctl(fd, TIOCSWINSZ, &size) < 0 ? error_errno(err, "resize") : 0;
}

int method_close_io(struct call *call, __attribute__((unused)) struct error *err)
{
	const CloseRequest *request = call->request;

	if (request->input)
		process_close_input(call->process);
	return 0;
}
