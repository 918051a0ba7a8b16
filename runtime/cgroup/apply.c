#include "runtime/cgroup/apply.h"

#include <inttypes.h>
#include <stdio.h>

#include "runtime/cgroup/control.h"
#include "runtime/cgroup/systemd.h"

/* Every task has these on v2, for its limits and its statistics. */
static const char *const usual_controllers[] = { "cpu", "io", "memory", "pids" };

/* These are shares of what the parent has, so on the task's group alone they would rank it only
 * against its warden. They are set on the base as well. */
static const char relative_files[] =
	"cpu.shares cpu.weight cpu.weight.nice cpu.idle cpu.rt_period_us cpu.rt_runtime_us "
	"memory.low memory.min io.weight io.bfq.weight blkio.bfq.weight blkio.bfq.weight_device";

struct controller {
	char name[128];
};

static struct controller controller_of(const struct setting *setting)
{
	struct controller controller;

	slice_copy((struct slice){ setting->file, strcspn(setting->file, ".") }, controller.name,
		   sizeof(controller.name));
	return controller;
}

int apply_plan(struct arena *arena, const struct cgroup *cgroup,
	       const struct spec_resources *resources, struct settings *settings, struct error *err)
{
	*settings = (struct settings){ 0 };
	if (cgroup->manager == CGROUP_MANAGER_DISABLED)
		return 0;
	if (cgroup->mode == CGROUP_V2 || (cgroup->mode == CGROUP_NONE && resources->unified.count))
		return settings_for_v2(arena, resources, settings, err);
	return settings_for_v1(arena, resources, settings, err);
}

/* Passes on to the group's children those wanted controllers that it has and they lack. */
static int pass_down(const struct group *group, const struct strings *wanted, struct error *err)
{
	struct control_text available = control_read(group, "cgroup.controllers");
	struct control_text enabled = control_read(group, "cgroup.subtree_control");
	auto_buffer struct buffer change = BUFFER_MAX(sizeof(available.text));

	list_for_each (name, wanted)
		if (layout_has_word(available.text, *name) && !layout_has_word(enabled.text, *name))
			buffer_printf(&change, "+%s ", *name);
	if (!change.len ||
	    control_write(group, "cgroup.subtree_control", buffer_text(&change), err) == 0)
		return 0;
	if (err->code == EBUSY || err->code == EOPNOTSUPP)
		return error_set(err, EBUSY,
				 "the cgroup %s holds processes, so no group below it can be "
				 "limited; move them into a sub-group",
				 group->path);
	return -1;
}

static bool has_all(const struct group *group, const struct strings *wanted)
{
	struct control_text available = control_read(group, "cgroup.controllers");

	list_for_each (name, wanted)
		if (!layout_has_word(available.text, *name))
			return false;
	return true;
}

int apply_controllers(const struct cgroup *cgroup, const struct settings *settings,
		      struct error *err)
{
	auto_arena struct arena arena = { 0 };
	const struct hierarchy *hierarchy = cgroup->hierarchies.items;
	struct strings wanted = { 0 };

	if (cgroup->mode != CGROUP_V2)
		return 0;
	for (size_t i = 0; i < COUNT_OF(usual_controllers); i++)
		strings_add(&arena, &wanted, usual_controllers[i]);
	list_for_each (setting, settings) {
		struct controller controller = controller_of(setting);

		if (!strings_contain(&wanted, controller.name))
			strings_add(&arena, &wanted, arena_strdup(&arena, controller.name));
	}

	struct group base = layout_base(cgroup, hierarchy);

	/* systemd passes down the controllers that it knows, and leaves the others to us. */
	for (size_t depth = has_all(&base, &wanted) ? SIZE_MAX : 0; depth < layout_depth(cgroup);
	     depth++) {
		struct group parent = layout_ancestor(cgroup, hierarchy, depth);

		/* A parent may be another user's, and without limits any parent will do. */
		if (pass_down(&parent, &wanted, err) < 0 && err->code != EACCES && settings->count)
			return -1;
	}
	return layout_nests(cgroup, hierarchy, CGROUP_TASK) ? pass_down(&base, &wanted, err) : 0;
}

static int write_setting(const struct group *group, const struct setting *setting,
			 struct error *err)
{
	char joined[64];
	const char *value = setting->value;

	if (setting->flags & SETTING_KEEP_QUOTA) {
		struct control_text now = control_read(group, setting->file);

		snprintf(joined, sizeof(joined), "%.*s %s", (int)strcspn(now.text, " "), now.text,
			 value);
		value = joined;
	}
	if (control_write(group, setting->file, value, err) == 0)
		return 0;
	if (setting->other_file && (err->code == ENOENT || err->code == EOPNOTSUPP))
		return control_write(group, setting->other_file, setting->other_value, err);
	return -1;
}

static int write_to_role(const struct cgroup *cgroup, enum cgroup_role role,
			 const struct setting *setting, struct error *err)
{
	struct controller controller = controller_of(setting);
	const struct hierarchy *hierarchy = layout_find(cgroup, controller.name);

	if (!hierarchy)
		return error_set(err, ENOENT, "no such controller");

	struct group group = layout_group(cgroup, hierarchy, role);
	int result = 0;

	if (layout_nests(cgroup, hierarchy, role) &&
	    layout_has_word(relative_files, setting->file)) {
		struct group base = layout_base(cgroup, hierarchy);

		result = write_setting(&base, setting, err);
	}
	/* Even if the base refused: its real-time budget can shrink only after the task's. */
	return write_setting(&group, setting, err) < 0 ? -1 : result;
}

static int apply_one(const struct cgroup *cgroup, enum cgroup_role role,
		     const struct setting *setting, struct error *err)
{
	if (write_to_role(cgroup, role, setting, err) == 0)
		return 0;
	if (err->code != ENOENT)
		return error_wrap(err, "linux.resources.%s", setting->field);
	if ((setting->flags & SETTING_OPTIONAL) || (cgroup->split && cgroup->why_no_limits))
		return 0;
	/* Not in errno's words, which callers take to mean that the command was not found. */
	return error_set(err, ENOTSUP, "linux.resources.%s cannot be set: %s is not available%s%s",
			 setting->field, setting->file, cgroup->why_no_limits ? ": " : " here",
			 cgroup->why_no_limits ? cgroup->why_no_limits : "");
}

/* Some values are checked against each other, such as memory against swap and the quota against
 * its period, and the right order depends on the old values. So what is refused as invalid is
 * tried once more after the rest. */
int apply_settings(const struct cgroup *cgroup, enum cgroup_role role,
		   const struct settings *settings, bool fresh, struct error *err)
{
	auto_arena struct arena arena = { 0 };
	struct settings refused = { 0 };

	list_for_each (setting, settings) {
		if ((fresh && (setting->flags & SETTING_DEFAULT)) ||
		    apply_one(cgroup, role, setting, err) == 0)
			continue;
		if (err->code != EINVAL)
			return -1;
		*list_push(&arena, &refused) = *setting;
	}
	list_for_each (setting, &refused)
		if (apply_one(cgroup, role, setting, err) < 0)
			return -1;
	return 0;
}

/* v1 refuses such a limit by itself; v2 would kill the task to meet it. */
static int check_memory_in_use(const struct cgroup *cgroup, const struct spec_memory *memory,
			       struct error *err)
{
	if (!memory->check_before_update || memory->limit.value <= 0 || cgroup->mode != CGROUP_V2)
		return 0;

	struct group task = layout_group(cgroup, cgroup->hierarchies.items, CGROUP_TASK);
	uint64_t used = control_read_number(&task, "memory.current");

	if (used > (uint64_t)memory->limit.value)
		return error_set(err, EBUSY,
				 "linux.resources.memory.limit is below the %" PRIu64
				 " bytes that are in use",
				 used);
	return 0;
}

int cgroup_update(const struct cgroup *cgroup, const struct spec_resources *resources,
		  struct error *err)
{
	auto_arena struct arena arena = { 0 };
	struct settings settings;

	if (apply_plan(&arena, cgroup, resources, &settings, err) < 0 ||
	    check_memory_in_use(cgroup, &resources->memory, err) < 0 ||
	    apply_controllers(cgroup, &settings, err) < 0 ||
	    apply_settings(cgroup, CGROUP_TASK, &settings, false, err) < 0)
		return -1;
	return systemd_is_used(cgroup) ? systemd_update_scope(cgroup, &settings, err) : 0;
}
