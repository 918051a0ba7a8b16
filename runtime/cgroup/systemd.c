#include "runtime/cgroup/systemd.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/path.h"
#include "runtime/cgroup/bus.h"
#include "runtime/cgroup/control.h"
#include "runtime/cgroup/host.h"
#include "runtime/cgroup/tree.h"

/* The scope's files that systemd would reset, and the properties that it resets them from. */
static const struct pair property_names[] = {
	{ "cpu.weight", "CPUWeight" }, { "cpu.shares", "CPUShares" },
	{ "memory.low", "MemoryLow" }, { "memory.min", "MemoryMin" },
	{ "io.weight", "IOWeight" },   { "blkio.bfq.weight", "BlockIOWeight" },
};

bool systemd_is_used(const struct cgroup *cgroup)
{
	return cgroup->manager == CGROUP_MANAGER_SYSTEMD && cgroup->mode != CGROUP_NONE;
}

int systemd_find_user_manager(struct arena *arena, struct cgroup *cgroup, struct error *err)
{
	const char *address = getenv("DBUS_SESSION_BUS_ADDRESS");
	const char *runtime_dir = getenv("XDG_RUNTIME_DIR");
	const char *addresses[] = {
		runtime_dir && *runtime_dir ? arena_printf(arena, "unix:path=%s/bus", runtime_dir)
					    : NULL,
		address && *address ? address : NULL,
	};

	error_format(err, ENXIO, "XDG_RUNTIME_DIR is not set");
	for (size_t i = 0; i < COUNT_OF(addresses); i++) {
		auto_bus struct bus bus = { 0 };

		if (addresses[i] && bus_open(&bus, addresses[i], err) == 0 &&
		    bus_get_manager_group(&bus, arena, &cgroup->systemd.manager_path, err) == 0) {
			cgroup->systemd.bus_address = arena_strdup(arena, addresses[i]);
			return 0;
		}
	}
	return error_set(
		err, err->code,
		"%s; install dbus-user-session, and log in or run \"loginctl enable-linger\"",
		err->text);
}

static void add_property(struct arena *arena, struct unit_properties *properties, const char *name,
			 const char *type, uint64_t number)
{
	*list_push(arena, properties) = (struct unit_property){ name, type, number };
}

static void add_weight(struct arena *arena, struct unit_properties *properties, const char *file,
		       const char *value)
{
	uint64_t number = control_number(slice_of(value));

	if (!number && strcmp(value, "0") != 0)
		return;
	for (size_t i = 0; i < COUNT_OF(property_names); i++)
		if (strcmp(file, property_names[i].key) == 0)
			add_property(arena, properties, property_names[i].value, "t", number);
}

static void add_weights(struct arena *arena, const struct settings *settings,
			struct unit_properties *properties)
{
	list_for_each (setting, settings) {
		add_weight(arena, properties, setting->file, setting->value);
		if (setting->other_file)
			add_weight(arena, properties, setting->other_file, setting->other_value);
	}
}

static struct unit_properties scope_properties(struct arena *arena, pid_t first_process)
{
	struct unit_properties properties = { 0 };

	add_property(arena, &properties, "PIDs", "au", (uint64_t)first_process);
	/* A scope that has failed would otherwise keep its name. */
	*list_push(arena, &properties) =
		(struct unit_property){ "CollectMode", "s", .text = "inactive-or-failed" };
	return properties;
}

static int start_placeholder(struct cgroup *cgroup, struct error *err)
{
	pid_t parent = getpid();
	pid_t pid = fork();

	if (pid < 0)
		return error_errno(err, "fork");
	if (pid == 0) {
		close_range(0, ~0U, 0);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		while (getppid() == parent)
			pause();
		_exit(EXIT_SUCCESS);
	}
	cgroup->systemd.placeholder = pid;
	return 0;
}

static struct group placeholder_group(const struct cgroup *cgroup)
{
	struct group base = layout_base(cgroup, cgroup->hierarchies.items);

	return control_path(&base, "placeholder");
}

/* A v2 group that holds a process cannot pass controllers down. */
static int move_placeholder_down(struct arena *arena, const struct cgroup *cgroup,
				 struct error *err)
{
	struct group group = placeholder_group(cgroup);

	if (tree_make(&group, err) < 0)
		return -1;
	return control_write(&group, "cgroup.procs",
			     settings_number(arena, (uint64_t)cgroup->systemd.placeholder), err);
}

/* The scope of an earlier container may have ended without systemd having noticed yet. */
static int start_unit(const struct cgroup *cgroup, const struct unit_properties *properties,
		      struct error *err)
{
	auto_bus struct bus bus = { 0 };
	struct patience patience = { .limit_ms = 2000 };

	if (bus_open(&bus, cgroup->systemd.bus_address, err) < 0)
		return error_set(err, err->code, "%s; use the cgroupfs manager", err->text);
	while (bus_start_unit(&bus, cgroup->systemd.unit, properties, err) < 0)
		if (err->code != EEXIST || !patience_wait(&patience))
			return error_wrap(err, "start %s", cgroup->systemd.unit);
	return 0;
}

int systemd_start_scope(struct cgroup *cgroup, const struct settings *settings, struct error *err)
{
	auto_arena struct arena arena = { 0 };

	if (start_placeholder(cgroup, err) < 0)
		return -1;

	struct unit_properties properties = scope_properties(&arena, cgroup->systemd.placeholder);

	*list_push(&arena, &properties) =
		(struct unit_property){ "Slice", "s", .text = cgroup->systemd.slice };
	*list_push(&arena, &properties) =
		(struct unit_property){ "Description", "s", .text = "fortrun container" };
	add_property(&arena, &properties, "Delegate", "b", true);
	add_property(&arena, &properties, "DefaultDependencies", "b", false);
	add_property(&arena, &properties, "TasksMax", "t", UINT64_MAX);
	add_weights(&arena, settings, &properties);
	if (start_unit(cgroup, &properties, err) < 0)
		return -1;
	return cgroup->mode == CGROUP_V2 ? move_placeholder_down(&arena, cgroup, err) : 0;
}

int systemd_end_placeholder(struct cgroup *cgroup, struct error *err)
{
	pid_t pid = cgroup->systemd.placeholder;
	struct group group = placeholder_group(cgroup);

	if (!pid)
		return 0;
	cgroup->systemd.placeholder = 0;
	if (kill(pid, SIGKILL) < 0)
		return error_errno(err, "end the scope's placeholder");
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	rmdir(group.path); /* or else it goes with the base */
	return 0;
}

int systemd_update_scope(const struct cgroup *cgroup, const struct settings *settings,
			 struct error *err)
{
	auto_arena struct arena arena = { 0 };
	auto_bus struct bus bus = { 0 };
	struct unit_properties properties = { 0 };

	add_weights(&arena, settings, &properties);
	if (!properties.count)
		return 0;
	if (bus_open(&bus, cgroup->systemd.bus_address, err) < 0)
		return -1;
	return bus_set_properties(&bus, cgroup->systemd.unit, &properties, err);
}

void systemd_stop_scope(const struct cgroup *cgroup)
{
	auto_bus struct bus bus = { 0 };
	struct error ignored;

	if (bus_open(&bus, cgroup->systemd.bus_address, &ignored) == 0)
		bus_stop_unit(&bus, cgroup->systemd.unit, &ignored);
}

int systemd_come_within_reach(const struct cgroup *cgroup, struct error *err)
{
	auto_arena struct arena arena = { 0 };
	auto_bus struct bus bus = { 0 };
	struct unit_properties properties = scope_properties(&arena, getpid());
	const char *own;

	if (host_own_group(&arena, &own, err) < 0)
		return -1;
	if (path_is_within(own, cgroup->systemd.manager_path))
		return 0;
	if (bus_open(&bus, cgroup->systemd.bus_address, err) < 0)
		return -1;
	return bus_start_unit(&bus, arena_printf(&arena, "fortrun-command-%d.scope", getpid()),
			      &properties, err);
}
