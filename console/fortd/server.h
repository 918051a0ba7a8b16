/* server.h: listen on DATA/fortd.sock, and give each connection a process of its own.
 *
 * The listening process reads no byte of a caller's. Each of the others loads the configuration
 * afresh, so a change needs no restart. */
#pragma once

#include "policy/config.h"

/* Returns after SIGTERM or SIGINT, once the reviews that are under way have ended. */
int server_run(const struct config *config, struct error *err);
