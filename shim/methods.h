/* methods.h: the methods of the Task service. */
#pragma once

#include "shim/call.h"

/* NULL if there is none of that name. */
const struct method *method_find(const char *name);

/* methods_lifecycle.c */
call_step method_create, method_exec, method_start, method_delete;
/* methods_control.c */
call_step method_kill, method_pause, method_resume, method_update, method_checkpoint;
call_step method_resize, method_close_io;
/* methods_inspect.c */
call_step method_state, method_wait, method_pids, method_stats, method_connect;
/* server.c */
call_step method_shutdown;
