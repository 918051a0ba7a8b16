#include "runtime/intel_rdt.h"

#include <sys/stat.h>

#include "lib/file.h"

#define RESCTRL "/sys/fs/resctrl"

static bool has_clos_id(const struct spec_intel_rdt *rdt)
{
	return rdt->clos_id && rdt->clos_id[0];
}

static const char *class_path(struct arena *arena, const struct spec_intel_rdt *rdt, const char *id)
{
	return arena_printf(arena, RESCTRL "/%s", has_clos_id(rdt) ? rdt->clos_id : id);
}

static const char *monitor_path(struct arena *arena, const struct spec_intel_rdt *rdt,
				const char *id)
{
	return arena_printf(arena, "%s/mon_groups/%s", class_path(arena, rdt, id), id);
}

const char *intel_rdt_own_group(struct arena *arena, const struct spec_intel_rdt *rdt,
				const char *id)
{
	if (rdt && !has_clos_id(rdt))
		return class_path(arena, rdt, id);
	return rdt && rdt->enable_monitoring ? monitor_path(arena, rdt, id) : NULL;
}

static int configure_class(struct arena *arena, const struct spec_intel_rdt *rdt, const char *path,
			   struct error *err)
{
	struct strings lines = { 0 };

	if (slice_of(rdt->l3_cache_schema).len)
		strings_add(arena, &lines, rdt->l3_cache_schema);
	if (slice_of(rdt->mem_bw_schema).len)
		strings_add(arena, &lines, rdt->mem_bw_schema);
	list_for_each (line, &rdt->schemata)
		strings_add(arena, &lines, *line);
	/* A named class without schemata is one that the administrator has made. */
	if ((lines.count || !has_clos_id(rdt)) && mkdir(path, 0755) < 0 && errno != EEXIST)
		return error_errno(err, "make %s", path);
	if (!lines.count)
		return 0;
	return file_write_control(AT_FDCWD, arena_printf(arena, "%s/schemata", path),
				  arena_printf(arena, "%s\n", strings_join(arena, &lines, "\n")),
				  err);
}

static int join(struct arena *arena, const char *path, pid_t pid, struct error *err)
{
	return file_write_control(AT_FDCWD, arena_printf(arena, "%s/tasks", path),
				  arena_printf(arena, "%d", pid), err);
}

int intel_rdt_add(struct arena *arena, const struct spec_intel_rdt *rdt, const char *id, pid_t pid,
		  bool configure, struct error *err)
{
	if (!rdt)
		return 0;
	if (has_clos_id(rdt) && strcmp(rdt->clos_id, "/") != 0 &&
	    (strchr(rdt->clos_id, '/') || rdt->clos_id[0] == '.'))
		return error_set(err, EINVAL,
				 "linux.intelRdt.closID must be a plain name, or \"/\"");
	if (access(RESCTRL "/tasks", F_OK) < 0)
		return error_set(err, ENOTSUP,
				 "linux.intelRdt: this host has no resctrl at " RESCTRL
				 "; mount it, or remove the setting");

	const char *path = class_path(arena, rdt, id);
	const char *monitor = monitor_path(arena, rdt, id);

	if ((configure && configure_class(arena, rdt, path, err) < 0) ||
	    join(arena, path, pid, err) < 0)
		return error_wrap(err, "linux.intelRdt");
	if (!rdt->enable_monitoring)
		return 0;
	if (configure && mkdir(monitor, 0755) < 0)
		return error_errno(err, "linux.intelRdt: make %s", monitor);
	return join(arena, monitor, pid, err);
}
