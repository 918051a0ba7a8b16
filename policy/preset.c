#include "policy/preset.h"

#include "lib/yaml.h"
#include "policy/document.h"
#include "policy/readers.h"

#define SERVICE_PREFIX "preset:"

int preset_find(struct arena *arena, const struct node *item, const struct node **preset,
		struct error *err)
{
	struct strings names = { 0 };

	for (const struct preset_file *file = preset_files; file->name; file++) {
		if (strcmp(file->name, item->text) == 0)
			return yaml_parse(arena, file->name, slice_of(file->yaml), preset, err);
		strings_add(arena, &names, file->name);
	}
	return node_error(item, err, "there is no such preset; there are: %s",
			  strings_join(arena, &names, ", "));
}

int preset_add_services(struct arena *arena, const char *name, const struct node *preset,
			struct services *services, struct error *err)
{
	static const struct field fields[] = {
		{ "version", read_nothing },
		{ "services", read_services },
	};
	static const struct shape shape = SHAPE(struct services, fields, UNKNOWN_REFUSED);
	size_t first = services->count;

	if (document_read(arena, &shape, preset, services, err) < 0)
		return -1;
	for (size_t i = first; i < services->count; i++) {
		struct service *service = &services->items[i];

		service->preset = name;
		service->name = arena_printf(arena, SERVICE_PREFIX "%s", service->name);
	}
	return 0;
}

static int apply_mirror(struct arena *arena, const struct node *mirror, struct services *services,
			struct error *err)
{
	struct strings names = { 0 };

	list_for_each (service, services) {
		struct slice name = slice_of(service->name);

		if (!slice_strip_prefix(&name, SERVICE_PREFIX))
			continue;
		if (slice_is(name, mirror->key))
			return service_read_mirror(arena, mirror, service, err);
		strings_add(arena, &names, name.ptr);
	}
	return node_error(mirror, err, "is not a service of a preset in \"use\", which has: %s",
			  names.count ? strings_join(arena, &names, ", ") : "none");
}

int preset_apply_mirrors(struct arena *arena, const struct node *mirrors, struct services *services,
			 struct error *err)
{
	if (node_expect(mirrors, NODE_MAP, err) < 0)
		return -1;
	node_for_each (mirror, mirrors)
		if (apply_mirror(arena, mirror, services, err) < 0)
			return -1;
	return 0;
}
