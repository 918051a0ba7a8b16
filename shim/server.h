/* server.h: the shim that stays: it takes connections, reaps children, and runs the loop. */
#pragma once

#include "lib/error.h"

struct server_settings {
	int listen_fd;
	const char *socket_path;
	const char *namespace;
	const char *events_address;
};

/* Returns after a Shutdown that finds no task left. */
int server_run(const struct server_settings *settings, struct error *err);
