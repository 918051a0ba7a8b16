/* address_plan.h: the made-up IPv4 addresses that a task sees.
 *
 * They follow from the policy alone, so a restarted broker agrees with what the task has cached.
 * Addresses are in host byte order. */
#pragma once

#include "policy/policy.h"

#define PLAN_NETWORK 0xc6120000U /* 198.18.0.0 */
#define PLAN_PREFIX_BITS 16
#define PLAN_DNS 0xc6120001U       /* 198.18.0.1 */
#define PLAN_WEB 0xc6120002U       /* 198.18.0.2: every name without a tcp service */
#define PLAN_FIRST_TCP 0xc6120100U /* 198.18.1.0: one for each name with a tcp service */

struct plan_socket {
	uint32_t address;
	uint16_t port;
};

struct plan_sockets {
	LIST(struct plan_socket);
};

/* The answer to a query for this name, whether or not the policy allows it. */
uint32_t plan_address_of(const struct policy *policy, const struct host *host);
/* For a connection to a made-up address: false unless the address stands for one name. Else
 * "host" gets that name and the port. If policy_tcp_service finds nothing for it, the connection
 * is served as one to PLAN_WEB is, because the name may have an HTTP service too. */
bool plan_host_at(const struct policy *policy, struct plan_socket socket, struct host *host);
/* Each TCP address and port that the policy names, once; PLAN_WEB's 80 and 443 come first. DNS is
 * not among them. For where one listener cannot take every port. */
struct plan_sockets plan_list_sockets(struct arena *arena, const struct policy *policy);
