#include "shim/methods.h"

static const struct method methods[] = {
	{ "Create", &create_request__descriptor, NEEDS_NOTHING, method_create },
	{ "Exec", &exec_request__descriptor, NEEDS_NOTHING, method_exec },
	{ "Start", &process_name__descriptor, NEEDS_IDLE_TASK, method_start },
	{ "Delete", &process_name__descriptor, NEEDS_IDLE_TASK, method_delete },
	{ "Kill", &kill_request__descriptor, NEEDS_TASK, method_kill },
	{ "Pause", &task_name__descriptor, NEEDS_IDLE_TASK, method_pause },
	{ "Resume", &task_name__descriptor, NEEDS_IDLE_TASK, method_resume },
	{ "Update", &update_request__descriptor, NEEDS_IDLE_TASK, method_update },
	{ "Checkpoint", &checkpoint_request__descriptor, NEEDS_IDLE_TASK, method_checkpoint },
	{ "ResizePty", &resize_request__descriptor, NEEDS_TASK, method_resize },
	{ "CloseIO", &close_request__descriptor, NEEDS_TASK, method_close_io },
	{ "State", &process_name__descriptor, NEEDS_TASK, method_state },
	{ "Wait", &process_name__descriptor, NEEDS_TASK, method_wait },
	{ "Pids", &task_name__descriptor, NEEDS_TASK, method_pids },
	{ "Stats", &task_name__descriptor, NEEDS_TASK, method_stats },
	{ "Connect", &task_name__descriptor, NEEDS_NOTHING, method_connect },
	{ "Shutdown", &task_name__descriptor, NEEDS_NOTHING, method_shutdown },
};

const struct method *method_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(methods); i++)
		if (strcmp(methods[i].name, name) == 0)
			return &methods[i];
	return NULL;
}
