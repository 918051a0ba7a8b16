/* namespaces.c: the task's own namespaces, and what it finds in its network. */
#include <sched.h>

#include "spec/harden/steps.h"

#define LOW_PORTS "net.ipv4.ip_unprivileged_port_start"

/* True if that is a change. */
static bool make_new(const struct hardening *job, int type)
{
	struct spec_namespaces *namespaces = &job->plan->spec.os.namespaces;

	list_for_each (entry, namespaces)
		if (entry->type == type)
			return take_ptr(&entry->path) != NULL;
	list_push(job->arena, namespaces)->type = type;
	return true;
}

/* The interfaces that such a setting names will not exist. */
static bool names_an_interface(const char *key)
{
	const char *table = strstr(key, ".conf.") ?: strstr(key, ".neigh.");
	struct slice rest = slice_of(table ? strchr(table + 1, '.') : NULL);

	return table && !slice_strip_prefix(&rest, ".all.") &&
	       !slice_strip_prefix(&rest, ".default.") && !slice_strip_prefix(&rest, ".lo.");
}

static void adjust_sysctls(const struct hardening *job)
{
	struct pairs *sysctl = &job->plan->spec.os.sysctl;
	struct pairs kept = { 0 };

	list_for_each (setting, sysctl) {
		if (names_an_interface(setting->key))
			harden_note(job, "network", "the task has no such interface",
				    "left out sysctl %s", setting->key);
		else
			*list_push(job->arena, &kept) = *setting;
	}
	/* The task has no capabilities, and its own servers may want port 80. */
	if (!job->plan->loopback_down && !pairs_get(&kept, LOW_PORTS))
		*list_push(job->arena, &kept) = (struct pair){ LOW_PORTS, "0" };
	*sysctl = kept;
}

static void harden_network(const struct hardening *job)
{
	struct plan *plan = job->plan;
	enum loopback_wish wish = job->wishes->loopback;
	bool has_services = plan->services.broker && job->policy->services.count;

	if (make_new(job, CLONE_NEWNET) || plan->spec.os.net_devices.count)
		harden_note(job, "network", "the broker is the only way out",
			    "an empty namespace in place of the caller's network");
	plan->spec.os.net_devices.count = 0;
	plan->loopback_down = wish == LOOPBACK_DOWN || (wish != LOOPBACK_UP && !has_services);
	plan->transparent = plan->services.broker && !plan->loopback_down;
	plan->services.trust = plan->transparent || has_services;
	harden_note(job, "network",
		    wish != LOOPBACK_AS_NEEDED ? "fort.loopback"
		    : has_services             ? "the policy has services"
					       : "the policy has no services",
		    "loopback is %s", plan->loopback_down ? "down" : "up");
	adjust_sysctls(job);
}

void harden_namespaces(const struct hardening *job)
{
	if (make_new(job, CLONE_NEWNS))
		harden_note(job, "root", "the task's root is its own", "a new mount namespace");
	if (!spec_find_namespace(&job->plan->spec, CLONE_NEWUTS))
		make_new(job, CLONE_NEWUTS);
	harden_network(job);
}
