#include "spec/check.h"

#include <sched.h>

#include "spec/mount_options.h"

/* The only settings that belong to a namespace. A trailing dot makes a prefix. */
static const struct choice namespaced_sysctls[] = {
	{ "net.", CLONE_NEWNET },
	{ "fs.mqueue.", CLONE_NEWIPC },
	{ "kernel.msgmax", CLONE_NEWIPC },
	{ "kernel.msgmnb", CLONE_NEWIPC },
	{ "kernel.msgmni", CLONE_NEWIPC },
	{ "kernel.sem", CLONE_NEWIPC },
	{ "kernel.shmall", CLONE_NEWIPC },
	{ "kernel.shmmax", CLONE_NEWIPC },
	{ "kernel.shmmni", CLONE_NEWIPC },
	{ "kernel.shm_rmid_forced", CLONE_NEWIPC },
	{ "kernel.domainname", CLONE_NEWUTS },
	{ "user.", CLONE_NEWUSER },
};

static int need_namespace(const struct spec *spec, const struct host_facts *facts, int type,
			  const char *field, struct error *err)
{
	if (spec_find_namespace(spec, type) && !(facts->joins_host_namespaces & type))
		return 0;
	return error_set(err, EINVAL, "%s needs a %s namespace other than the host's; add one",
			 field, choice_name(spec_namespace_types, type));
}

static int check_sysctl(const struct spec *spec, const struct host_facts *facts, const char *key,
			struct error *err)
{
	char dotted[256];

	if (!slice_copy(slice_of(key), dotted, sizeof(dotted)))
		return error_set(err, EINVAL, "the name is too long");
	for (char *slash = dotted; (slash = strchr(slash, '/'));)
		*slash = '.';
	for (size_t i = 0; i < COUNT_OF(namespaced_sysctls) && !strstr(dotted, ".."); i++) {
		struct slice known = slice_of(namespaced_sysctls[i].name);
		struct slice name = slice_of(dotted);

		if (slice_equal(known.ptr[known.len - 1] == '.' ? slice_head(name, known.len)
								: name,
				known))
			return need_namespace(spec, facts, namespaced_sysctls[i].value, "it", err);
	}
	return error_set(err, EINVAL, "it would change the host, not the container; remove it");
}

static int check_mappings(const struct spec *spec, struct error *err)
{
	const struct spec_linux *os = &spec->os;

	if (!spec_find_namespace(spec, CLONE_NEWUSER) &&
	    (os->uid_mappings.count || os->gid_mappings.count))
		return error_set(err, EINVAL, "linux.uidMappings needs a user namespace; add one");
	if (spec_creates_namespace(spec, CLONE_NEWUSER) &&
	    (!os->uid_mappings.count || !os->gid_mappings.count))
		return error_set(err, EINVAL,
				 "a new user namespace needs linux.uidMappings and gidMappings");
	return 0;
}

int spec_check(const struct spec *spec, const struct host_facts *facts, struct error *err)
{
	const struct spec_linux *os = &spec->os;
	const struct {
		bool used;
		int type;
		const char *field;
	} needs[] = {
		{ slice_of(spec->hostname).len, CLONE_NEWUTS, "hostname" },
		{ slice_of(spec->domainname).len, CLONE_NEWUTS, "domainname" },
		{ os->net_devices.count, CLONE_NEWNET, "linux.netDevices" },
	};

	for (size_t i = 0; i < COUNT_OF(needs); i++)
		if (needs[i].used &&
		    need_namespace(spec, facts, needs[i].type, needs[i].field, err) < 0)
			return -1;
	list_for_each (setting, &os->sysctl)
		if (check_sysctl(spec, facts, setting->key, err) < 0)
			return error_wrap(err, "linux.sysctl %s", setting->key);
	if ((os->time_offsets.monotonic || os->time_offsets.boottime) &&
	    !spec_creates_namespace(spec, CLONE_NEWTIME))
		return error_set(err, EINVAL,
				 "linux.timeOffsets needs a new time namespace; add one");
	if (slice_of(os->rootfs_propagation).len && !mount_propagation(os->rootfs_propagation))
		return error_set(
			err, EINVAL,
			"linux.rootfsPropagation must be shared, slave, private or unbindable");
	if (os->personality && os->personality->flags.count)
		return error_set(err, EINVAL,
				 "linux.personality.flags: none is defined; remove them");
	return check_mappings(spec, err);
}
