/* methods_lifecycle.c: the methods that bring a process into being, and take it away. */
#include "lib/join.h"
#include "runtime/criu/criu.h"
#include "shim/bundle.h"
#include "shim/events.h"
#include "shim/methods.h"
#include "shim/root_mount.h"
#include "spec/process.h"

/* Create and Exec name their streams alike. */
#define STREAM_NAMES_OF(request)                                                              \
	((StreamNames){ PROTOBUF_C_MESSAGE_INIT(&stream_names__descriptor), (request)->input, \
			(request)->output, (request)->errors, (request)->terminal })

static int answer_pid(struct call *call)
{
	PidResponse response = PID_RESPONSE__INIT;

	response.pid = (uint32_t)call->process->pid;
	return call_answer(call, &response.base);
}

static int launch_init(struct call *call, struct started *started, struct error *err)
{
	const struct task *task = call->task;
	struct runtime runtime = task_runtime(task, &call->arena);
	struct create_options options = {
		.bundle = task->bundle,
		.launch = { .keeps_terminal = true,
			    .no_pivot = task->options.no_pivot,
			    .no_new_keyring = task->options.no_new_keyring },
	};
	struct criu_settings settings = { .image_path = task->checkpoint,
					  .work_path = task->options.criu_work_path,
					  .status_fd = -1 };

	if (task->checkpoint)
		return criu_restore(&runtime, task->id, &options, &settings, started, err);
	return lifecycle_create(&runtime, task->id, &options, started, err);
}

static int launch_exec(struct call *call, struct started *started, struct error *err)
{
	auto_container struct container container = NO_CONTAINER;
	struct runtime runtime = task_runtime(call->task, &call->arena);
	struct launch_options options = { .keeps_terminal = true };
	struct spec_process process;

	if (spec_parse_process(&call->arena, "process", call->process->spec, &process, err) < 0 ||
	    task_open(call->task, &call->arena, CONTAINER_READ, &container, err) < 0)
		return -1;
	spec_env_drop_overridden(&process.env);
	process.terminal = call->process->names.terminal;
	return lifecycle_exec(&runtime, &container, &process, &options, started, err);
}

static int work_launch(void *context, struct outcome *outcome, struct error *err)
{
	struct call *call = context;
	bool is_init = call->process == call->task->init;
	struct started started;

	if (streams_open(&call->arena, &call->process->names, call->namespace, call->task->id,
			 &outcome->streams, err) < 0 ||
	    (is_init ? launch_init : launch_exec)(call, &started, err) < 0)
		return -1;
	outcome->pid = started.pid;
	outcome->streams.ends[END_TERMINAL] = started.terminal_fd;
	return 0;
}

static int launch(struct call *call, work_function *work, call_step *then, struct error *err)
{
	struct process *process = call->process;
	int result = call_work(call, work, then, err);

	if (result == CALL_LATER)
		process->is_launching = true;
	return result;
}

static void adopt(struct call *call)
{
	if (!call->outcome.pid)
		return;
	process_adopt(call->process, &call->outcome);
	if (call->process == call->task->init)
		task_watch(call->task);
}

/* A checkpoint comes back running, so it waits for Start. */
static int work_create(void *context, struct outcome *outcome, struct error *err)
{
	struct call *call = context;
	const CreateRequest *request = call->request;
	struct runtime runtime = task_runtime(call->task, &call->arena);

	if (bundle_note_root(&runtime, request->bundle, err) == 0 &&
	    root_mount(&call->arena, request->bundle, request->rootfs, request->n_rootfs, err) ==
		    0 &&
	    (call->task->checkpoint || work_launch(call, outcome, err) == 0))
		return 0;
	if (request->n_rootfs)
		root_unmount(&call->arena, request->bundle);
	return -1;
}

static int finish_create(struct call *call, struct error *err)
{
	const CreateRequest *request = call->request;
	CreateEvent event = CREATE_EVENT__INIT;

	if (call_check_outcome(call, err) < 0) {
		task_remove(call->task);
		return -1;
	}
	adopt(call);
	event.id = request->id;
	event.bundle = request->bundle;
	event.rootfs = request->rootfs;
	event.n_rootfs = request->n_rootfs;
	event.io = &call->process->names;
	event.checkpoint = request->checkpoint;
	event.pid = (uint32_t)call->process->pid;
	events_publish("create", "TaskCreate", &event.base);
	return answer_pid(call);
}

int method_create(struct call *call, struct error *err)
{
	const CreateRequest *request = call->request;

	if (call->task)
		return call_refuse(call, CODE_ALREADY_EXISTS, err, "task %s exists", request->id);
	if (request->bundle[0] != '/')
		return call_refuse(call, CODE_INVALID_ARGUMENT, err,
				   "the bundle must be an absolute path");

	struct task *task = task_add(request->id, request->bundle, &STREAM_NAMES_OF(request));

	if (options_read(&task->arena, request->options, call->namespace, &task->options, err) <
	    0) {
		task_remove(task);
		call->code = CODE_INVALID_ARGUMENT;
		return -1;
	}
	if (request->checkpoint[0])
		task->checkpoint = arena_strdup(&task->arena, request->checkpoint);
	call->task = task;
	call->process = task->init;
	return launch(call, work_create, finish_create, err);
}

static int expect_live_init(struct call *call, struct error *err)
{
	if (process_is_alive(call->task->init))
		return 0;
	return call_refuse(call, CODE_FAILED_PRECONDITION, err, "container not running");
}

int method_exec(struct call *call, struct error *err)
{
	const ExecRequest *request = call->request;
	ProcessName event = PROCESS_NAME__INIT;

	if (!call->task)
		return call_refuse(call, CODE_NOT_FOUND, err, "there is no task %.100s",
				   request->id);
	if (!request->exec_id[0] || !request->spec || !request->spec->value.len)
		return call_refuse(call, CODE_INVALID_ARGUMENT, err,
				   "an exec needs an id and a process");
	if (task_find_process(call->task, request->exec_id))
		return call_refuse(call, CODE_ALREADY_EXISTS, err, "process %.100s exists",
				   request->exec_id);
	if (expect_live_init(call, err) < 0)
		return -1;

	struct process *process = process_new(request->exec_id, &STREAM_NAMES_OF(request));
	struct slice spec = message_bytes(request->spec->value);

	process->spec = slices_join(&process->arena, &spec, 1);
	LIST_INSERT_HEAD(&call->task->processes, process, link);
	event.id = request->id;
	event.exec_id = request->exec_id;
	events_publish("exec-added", "TaskExecAdded", &event.base);
	return 0;
}

static int work_start(void *context, __attribute__((unused)) struct outcome *outcome,
		      struct error *err)
{
	auto_container struct container container = NO_CONTAINER;
	struct call *call = context;

	if (task_open(call->task, &call->arena, CONTAINER_LOCK, &container, err) < 0)
		return -1;
	return lifecycle_start(&container, err);
}

static int finish_start(struct call *call, struct error *err)
{
	ExecStartedEvent exec_started = EXEC_STARTED_EVENT__INIT;
	StartEvent started = START_EVENT__INIT;

	if (call_check_outcome(call, err) < 0)
		return -1;
	adopt(call);
	call->process->phase = PHASE__RUNNING;
	started.id = exec_started.id = call->task->id;
	started.pid = exec_started.pid = (uint32_t)call->process->pid;
	exec_started.exec_id = call->process->id;
	if (call->process == call->task->init)
		events_publish("start", "TaskStart", &started.base);
	else
		events_publish("exec-started", "TaskExecStarted", &exec_started.base);
	return answer_pid(call);
}

int method_start(struct call *call, struct error *err)
{
	if (call->process->phase != PHASE__CREATED)
		return call_refuse(call, CODE_FAILED_PRECONDITION, err,
				   "the process has been started already");
	if (call->process != call->task->init && expect_live_init(call, err) < 0)
		return -1;
	if (call->process->pid)
		return call_work(call, work_start, finish_start, err);
	return launch(call, work_launch, finish_start, err);
}

static int work_delete(void *context, __attribute__((unused)) struct outcome *outcome,
		       struct error *err)
{
	struct call *call = context;

	return bundle_clean(&call->arena, call->task->bundle, call->task->id, err);
}

static int finish_delete(struct call *call, struct error *err)
{
	DeleteResponse response = DELETE_RESPONSE__INIT;
	DeleteEvent event = DELETE_EVENT__INIT;
	struct process *process = call->process;

	if (call_check_outcome(call, err) < 0)
		return -1;
	if ((process->pid && process->phase != PHASE__STOPPED) || !process_drain(process))
		return CALL_LATER;
	event.id = call->task->id;
	event.pid = response.pid = (uint32_t)process->pid;
	event.exit_status = response.exit_status = process->exit_status;
	event.exited_at = response.exited_at = process->pid ? &process->exited_at : NULL;
	call_answer(call, &response.base);
	if (process == call->task->init) {
		events_publish("delete", "TaskDelete", &event.base);
		task_remove(call->task);
	} else {
		LIST_REMOVE(process, link);
		process_free(process);
	}
	return 0;
}

int method_delete(struct call *call, struct error *err)
{
	if (call->process->phase != PHASE__CREATED && !call->process->is_reaped)
		return call_refuse(call, CODE_FAILED_PRECONDITION, err,
				   "the process is running; kill it first");
	if (call->process == call->task->init)
		return call_work(call, work_delete, finish_delete, err);
	return finish_delete(call, err);
}
