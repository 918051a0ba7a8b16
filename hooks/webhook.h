/* webhook.h: POST a receipt to the operator's URL. A confined broker does it, as an errand, so the
 * runtime links no TLS and reads no server's answer. */
#pragma once

#include "policy/config.h"

int webhook_post(const struct config *config, const struct event_hook *hook, int broker_fd,
		 struct slice json, struct error *err);
