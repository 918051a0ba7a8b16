/* dns.h: the task's name server. Every name gets a made-up address, and no query is sent on. */
#pragma once

#include "broker/task/visitor.h"

void dns_init(const struct policy *policy);
void dns_serve_datagrams(int fd);
/* For a new TCP connection. */
void dns_welcome(struct visitor *visitor);
