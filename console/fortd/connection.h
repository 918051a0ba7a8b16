/* connection.h: answer one HTTP request with the API's rows, as JSON lines.
 *
 * The last line has no "id": it is {"ok":true} or {"error":TEXT}, so a cut answer never looks
 * whole. Any local user may connect, so the request is hostile. */
#pragma once

#include "policy/config.h"

/* Blocks, so it is for a process of its own. */
void connection_serve(int fd, const struct config *config);
void connection_refuse(int fd, const struct error *why);
