#include "policy/address_plan.h"

/* A name's address is set by the position of its first tcp service. */
uint32_t plan_address_of(const struct policy *policy, const struct host *host)
{
	uint32_t address = PLAN_FIRST_TCP;

	list_for_each (service, &policy->services) {
		if (service->endpoint.scheme != SCHEME_TCP)
			continue;
		if (host_name_matches(&service->endpoint.host, host))
			return address;
		address++;
	}
	return PLAN_WEB;
}

bool plan_host_at(const struct policy *policy, struct plan_socket socket, struct host *host)
{
	list_for_each (service, &policy->services) {
		if (service->endpoint.scheme == SCHEME_TCP &&
		    plan_address_of(policy, &service->endpoint.host) == socket.address) {
			*host = service->endpoint.host;
			host->port = socket.port;
			return true;
		}
	}
	return false;
}

static void add_socket(struct arena *arena, struct plan_sockets *sockets, uint32_t address,
		       uint16_t port)
{
	list_for_each (socket, sockets)
		if (socket->address == address && socket->port == port)
			return;
	*list_push(arena, sockets) = (struct plan_socket){ address, port };
}

static void add_web_sockets(struct arena *arena, struct plan_sockets *sockets, uint32_t address,
			    const struct host *host)
{
	if (host_has_web_port(host)) {
		add_socket(arena, sockets, address, 80);
		add_socket(arena, sockets, address, 443);
	} else {
		add_socket(arena, sockets, address, host->port);
	}
}

struct plan_sockets plan_list_sockets(struct arena *arena, const struct policy *policy)
{
	struct plan_sockets sockets = { 0 };

	add_web_sockets(arena, &sockets, PLAN_WEB, &(struct host){ 0 });
	list_for_each (service, &policy->services) {
		const struct host *host = &service->endpoint.host;
		uint32_t address = plan_address_of(policy, host);

		if (service->endpoint.scheme != SCHEME_TCP) {
			add_web_sockets(arena, &sockets, address, host);
			continue;
		}
		add_socket(arena, &sockets, address, host->port);
		/* A wildcard's names are at PLAN_WEB, but for those that have a tcp service. */
		list_for_each (web, &policy->services)
			if (web->endpoint.scheme != SCHEME_TCP &&
			    host_name_matches(&web->endpoint.host, host))
				add_web_sockets(arena, &sockets, address, &web->endpoint.host);
	}
	return sockets;
}
