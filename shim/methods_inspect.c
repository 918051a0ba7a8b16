/* methods_inspect.c: the methods that change nothing. */
#include "shim/methods.h"
#include "shim/metrics.h"

int method_state(struct call *call, __attribute__((unused)) struct error *err)
{
	StateResponse response = STATE_RESPONSE__INIT;
	struct process *process = call->process;
	bool is_frozen =
		process->phase == PHASE__RUNNING && call->task->init->phase == PHASE__PAUSED;

	response.id = process == call->task->init ? call->task->id : process->id;
	response.exec_id = process->id;
	response.bundle = call->task->bundle;
	response.pid = (uint32_t)process->pid;
	response.status = is_frozen ? PHASE__PAUSED : process->phase;
	response.input = process->names.input;
	response.output = process->names.output;
	response.errors = process->names.errors;
	response.terminal = process->names.terminal;
	if (process->phase == PHASE__STOPPED) {
		response.exit_status = process->exit_status;
		response.exited_at = &process->exited_at;
	}
	return call_answer(call, &response.base);
}

int method_wait(struct call *call, __attribute__((unused)) struct error *err)
{
	WaitResponse response = WAIT_RESPONSE__INIT;

	if (call->process->phase != PHASE__STOPPED)
		return CALL_LATER;
	response.exit_status = call->process->exit_status;
	response.exited_at = &call->process->exited_at;
	return call_answer(call, &response.base);
}

static ProcessInfo *describe_pid(struct call *call, pid_t pid)
{
	ProcessInfo *info = message_new(&call->arena, &process_info__descriptor);
	ProcessDetails details = PROCESS_DETAILS__INIT;
	const struct process *process;

	info->pid = (uint32_t)pid;
	LIST_FOREACH (process, &call->task->processes, link) {
		details.exec_id = process->id;
		if (process->pid == pid && process_is_alive(process) && process->id[0])
			info->info = message_wrap(&call->arena, "containerd.runc.v1.ProcessDetails",
						  &details.base);
	}
	return info;
}

int method_pids(struct call *call, struct error *err)
{
	auto_container struct container container = NO_CONTAINER;
	PidsResponse response = PIDS_RESPONSE__INIT;
	struct numbers pids = { 0 };

	if (process_is_alive(call->process) &&
	    (task_open(call->task, &call->arena, CONTAINER_READ, &container, err) < 0 ||
	     cgroup_list_pids(&call->arena, container.cgroup, &pids, err) < 0))
		return -1;
	response.processes = arena_array(&call->arena, pids.count + 1, sizeof(ProcessInfo *));
	list_for_each (pid, &pids)
		response.processes[response.n_processes++] = describe_pid(call, (pid_t)*pid);
	return call_answer(call, &response.base);
}

int method_stats(struct call *call, struct error *err)
{
	auto_container struct container container = NO_CONTAINER;
	StatsResponse response = STATS_RESPONSE__INIT;

	if (task_open(call->task, &call->arena, CONTAINER_READ, &container, err) < 0) {
		call->code = err->code == ENOENT ? CODE_NOT_FOUND : CODE_UNKNOWN;
		return -1;
	}
	if (metrics_read(&call->arena, container.cgroup, call->task->limits.hits, &response.stats,
			 err) < 0)
		return -1;
	return call_answer(call, &response.base);
}

int method_connect(struct call *call, __attribute__((unused)) struct error *err)
{
	ConnectResponse response = CONNECT_RESPONSE__INIT;

	response.shim_pid = (uint32_t)getpid();
	response.task_pid = call->task ? (uint32_t)call->task->init->pid : 0;
	response.version = PACKAGE_VERSION;
	return call_answer(call, &response.base);
}
