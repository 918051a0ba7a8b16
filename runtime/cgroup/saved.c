/* saved.c: a struct cgroup in the container's state. A later release must still read it. */
#include "lib/json_writer.h"
#include "runtime/cgroup/layout.h"

static const struct choice managers[] = {
	{ "cgroupfs", CGROUP_MANAGER_FS },
	{ "systemd", CGROUP_MANAGER_SYSTEMD },
	{ "disabled", CGROUP_MANAGER_DISABLED },
	{ NULL },
};

static const struct field hierarchy_fields[] = {
	{ "name", read_text, offsetof(struct hierarchy, name), FIELD_REQUIRED },
	{ "mount", read_text, offsetof(struct hierarchy, mount), FIELD_REQUIRED },
};
static const struct shape hierarchy_shape =
	SHAPE(struct hierarchy, hierarchy_fields, UNKNOWN_IGNORED);

static const struct field cgroup_fields[] = {
	{ "manager", read_choice, offsetof(struct cgroup, manager), FIELD_REQUIRED, managers },
	{ "version", read_choice, offsetof(struct cgroup, mode), FIELD_REQUIRED, cgroup_modes },
	{ "rootless", read_bool, offsetof(struct cgroup, rootless) },
	{ "split", read_bool, offsetof(struct cgroup, split) },
	{ "path", read_text, offsetof(struct cgroup, path), FIELD_REQUIRED },
	{ "claim", read_text, offsetof(struct cgroup, claim), FIELD_REQUIRED },
	{ "why_no_limits", read_text, offsetof(struct cgroup, why_no_limits) },
	{ "unit", read_text, offsetof(struct cgroup, systemd.unit) },
	{ "bus_address", read_text, offsetof(struct cgroup, systemd.bus_address) },
	{ "manager_path", read_text, offsetof(struct cgroup, systemd.manager_path),
	  FIELD_REQUIRED },
	{ "hierarchies", read_object_list, offsetof(struct cgroup, hierarchies), FIELD_REQUIRED,
	  &hierarchy_shape },
};
static const struct shape cgroup_shape = SHAPE(struct cgroup, cgroup_fields, UNKNOWN_IGNORED);

void cgroup_save(const struct cgroup *cgroup, struct buffer *json, const char *key)
{
	json_open_map(json, key);
	json_put_text(json, "manager", choice_name(managers, (int)cgroup->manager));
	json_put_text(json, "version", cgroup_version(cgroup));
	json_put_bool(json, "rootless", cgroup->rootless);
	json_put_bool(json, "split", cgroup->split);
	json_put_text(json, "path", cgroup->path);
	json_put_text(json, "claim", cgroup->claim);
	json_put_text(json, "why_no_limits", cgroup->why_no_limits);
	json_put_text(json, "unit", cgroup->systemd.unit);
	json_put_text(json, "bus_address", cgroup->systemd.bus_address);
	json_put_text(json, "manager_path", cgroup->systemd.manager_path);
	json_open_list(json, "hierarchies");
	list_for_each (hierarchy, &cgroup->hierarchies) {
		json_open_map(json, NULL);
		json_put_text(json, "name", hierarchy->name);
		json_put_text(json, "mount", hierarchy->mount);
		json_close_map(json);
	}
	json_close_list(json);
	json_close_map(json);
}

int cgroup_load(struct arena *arena, const struct node *saved, struct cgroup **cgroup,
		struct error *err)
{
	struct cgroup *loaded = arena_alloc(arena, sizeof(*loaded));

	if (fields_read(arena, &cgroup_shape, saved, loaded, err) < 0)
		return -1;

	size_t count = loaded->hierarchies.count;

	if (count > CGROUP_MAX_HIERARCHIES ||
	    (loaded->mode != CGROUP_NONE && (!count || !layout_depth(loaded))))
		return node_error(saved, err, "is damaged");
	*cgroup = loaded;
	return 0;
}
