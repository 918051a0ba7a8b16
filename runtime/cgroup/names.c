#include "runtime/cgroup/names.h"

#include <ctype.h>
#include <limits.h>

#include "lib/path.h"
#include "runtime/cgroup/layout.h"

#define DEFAULT_PREFIX "fortrun"

static int check_path(const char *path, struct error *err)
{
	struct slice rest = slice_of(path);
	struct slice name;

	if (rest.len > CGROUP_MAX_PATH_BYTES)
		return error_set(err, EINVAL, "linux.cgroupsPath is longer than %d bytes",
				 CGROUP_MAX_PATH_BYTES);
	if (slice_has(rest, '\n'))
		return error_set(err, EINVAL, "linux.cgroupsPath must not contain a line end");
	while (slice_next(&rest, '/', &name))
		if (slice_is(name, ".."))
			return error_set(err, EINVAL, "linux.cgroupsPath must not contain \"..\"");
	return 0;
}

int names_for_cgroupfs(struct arena *arena, const struct cgroup_request *request,
		       const char *anchor, const char **path, struct error *err)
{
	const char *given = request->path;

	if (!given || !*given)
		given = arena_printf(arena, DEFAULT_PREFIX "-%.200s", request->id);

	const char *joined = *given == '/' ? given : arena_printf(arena, "%s/%s", anchor, given);

	if (check_path(joined, err) < 0)
		return -1;
	if (strcmp(path_clean(arena, given), "/") == 0)
		return error_set(err, EINVAL, "linux.cgroupsPath must name a group below the root");
	*path = path_clean(arena, joined);
	return 0;
}

static bool is_unit_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr(":-_.\\", *at))
			return false;
	return strlen(name) < NAME_MAX;
}

/* systemd puts "_" before a group's name that could be taken for one of the kernel's files. */
static const char *escape_prefix(struct slice stem)
{
	static const char *const controllers[] = {
		"cpu", "cpuacct", "cpuset", "io", "blkio", "memory", "devices", "pids", "cgroup",
	};

	for (size_t i = 0; i < COUNT_OF(controllers); i++)
		if (slice_is(stem, controllers[i]))
			return "_";
	if (slice_strip_prefix(&stem, "_") || slice_strip_prefix(&stem, ".") ||
	    slice_strip_prefix(&stem, "cgroup."))
		return "_";
	return "";
}

/* "a-b.slice" lives in "/a.slice/a-b.slice". NULL if it is no slice's name. */
static const char *slice_unit_path(struct arena *arena, const char *unit)
{
	struct slice stem = slice_of(unit);
	const char *path = "";

	if (slice_is(stem, "-.slice"))
		return path;
	if (!is_unit_name(unit) || !slice_strip_suffix(&stem, ".slice"))
		return NULL;
	for (size_t len = 0; len <= stem.len; len++) {
		struct slice head = slice_head(stem, len);

		if (len < stem.len && unit[len] != '-')
			continue;
		if (!len || unit[len - 1] == '-')
			return NULL;
		path = arena_printf(arena, "%s/%s%.*s.slice", path, escape_prefix(head),
				    SLICE_ARGS(head));
	}
	return path;
}

int names_for_systemd(struct arena *arena, const struct cgroup_request *request,
		      struct scope_names *names, struct error *err)
{
	struct slice name = slice_of(request->path);
	struct slice parent = { 0 };
	struct slice prefix = SLICE(DEFAULT_PREFIX);

	if (!name.len)
		name = slice_of(request->id);
	else if (!slice_cut(&name, ':', &parent) || !slice_cut(&name, ':', &prefix) || !name.len)
		return error_set(
			err, EINVAL,
			"with --systemd-cgroup, linux.cgroupsPath must be SLICE:PREFIX:NAME");
	if (!parent.len)
		parent = slice_of(request->rootless ? "user.slice" : "system.slice");

	char *stem = arena_printf(arena, "%.*s%s%.*s", SLICE_ARGS(prefix), prefix.len ? "-" : "",
				  SLICE_ARGS(name));

	/* An id may hold "+", which a unit's name may not; ":" is the other way round. */
	for (char *plus = stem; (plus = strchr(plus, '+'));)
		*plus = ':';
	names->slice = arena_strndup(arena, parent.ptr, parent.len);
	names->unit = arena_printf(arena, "%s.scope", stem);

	const char *parent_path = slice_unit_path(arena, names->slice);

	if (!parent_path || !is_unit_name(names->unit))
		return error_set(
			err, EINVAL, "linux.cgroupsPath: \"%.300s\" is not a valid name of a %s",
			parent_path ? names->unit : names->slice, parent_path ? "scope" : "slice");
	names->path = arena_printf(arena, "%s/%s%s", parent_path, escape_prefix(slice_of(stem)),
				   names->unit);
	return check_path(names->path, err);
}
