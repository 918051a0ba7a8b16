/* event.h: tell the operator's event hooks of a hold or a finding.
 *
 * A warden's children die with it, so hooks are run by a courier that is forked beside the warden,
 * outside its PID namespace and its cgroup. The warden only ever writes to a socket without
 * waiting. The courier ends once that is closed and its last hook has finished. */
#pragma once

#include "ledger/receipt.h"
#include "policy/config.h"

/* Returns the socket to a new courier. "broker_fd" is the executable that sends webhooks. */
int event_start_courier(const struct config *config, int broker_fd, struct error *err);
/* Passes the receipt's line on, if it is an event. */
void event_offer(int courier_fd, const struct receipt *receipt, struct slice line);
