#include "policy/sandbox.h"

#include "lib/path.h"
#include "lib/units.h"
#include "policy/readers.h"

struct limit_kind {
	uint64_t standard;
	int (*parse)(const char *text, uint64_t *value, struct error *err);
	const char *(*format)(struct arena *arena, uint64_t value);
};

static const struct limit_kind pids = { 128, units_parse_count, units_format_count };
static const struct limit_kind memory = { 2ULL << 30, units_parse_bytes, units_format_bytes };
static const struct limit_kind cpus = { 2000, units_parse_millicpus, units_format_millicpus };
static const struct limit_kind duration = { 8ULL * 3600 * 1000, units_parse_duration_ms,
					    units_format_duration_ms };

static FIELD_READER(read_limit)
{
	const struct limit_kind *kind = how->arg;

	if (node_expect(node, NODE_STRING, err) < 0)
		return -1;
	return kind->parse(node->text, out, err) < 0 ? node_wrap(node, err) : 0;
}

static FIELD_READER(read_workspace_path)
{
	if (read_line(how, node, out, err) < 0)
		return -1;

	const char *clean = path_clean(how->arena, node->text);

	if (node->text[0] == '/' || !clean[1] ||
	    strstr(arena_printf(how->arena, "/%s/", node->text), "/../"))
		return node_error(node, err, "must be a path in the workspace, such as .git/hooks");
	*(const char **)out = &clean[1];
	return 0;
}

static FIELD_READER(read_kept)
{
	bool is_path = node->text && node->text[0] == '/';

	return (is_path ? read_absolute_path : read_variable)(how, node, out, err);
}

/* An empty list would mean everywhere, which is the opposite of what it seems to say. */
static FIELD_READER(read_narrowing)
{
	if (node->type == NODE_LIST && !node->count)
		return node_error(node, err, "is empty; list some paths, or remove the key");
	return read_each(how, node, out, err);
}

#define LIMIT_FIELDS                                                                         \
	{ "pids", read_limit, offsetof(struct limits, pids), 0, &pids },                     \
		{ "memory", read_limit, offsetof(struct limits, memory_bytes), 0, &memory }, \
		{ "cpus", read_limit, offsetof(struct limits, millicpus), 0, &cpus },        \
	{                                                                                    \
		"time", read_limit, offsetof(struct limits, time_ms), 0, &duration           \
	}

static const struct field limit_fields[] = { LIMIT_FIELDS };
static const struct shape limits_shape = SHAPE(struct limits, limit_fields, UNKNOWN_REFUSED);

const struct choice sandbox_grant_names[] = {
	{ "privileged", GRANT_PRIVILEGED },
	{ "pid-namespace", GRANT_PID_NAMESPACE },
	{ "host-ipc", GRANT_HOST_IPC },
	{ "devices", GRANT_DEVICES },
	{ "descriptors", GRANT_DESCRIPTORS },
	{ "seccomp-listener", GRANT_SECCOMP_LISTENER },
	{ "host-sockets", GRANT_HOST_SOCKETS },
	{ "host-run", GRANT_HOST_RUN },
	{ "fortrun-folders", GRANT_FORTRUN_FOLDERS },
	{ 0 },
};

static const struct choice waivers[] = {
	{ "landlock", WAIVE_LANDLOCK },
	{ "cgroup", WAIVE_CGROUP },
	{ "idmap", WAIVE_IDMAP },
	{ 0 },
};

#define AT(member) offsetof(struct sandbox, member)

_Static_assert(AT(limits) == 0, "LIMIT_FIELDS serves for both structs");

static const struct field sandbox_fields[] = {
	LIMIT_FIELDS,
	{ "ceilings", read_object, AT(ceilings), 0, &limits_shape },
	{ "write", read_each, AT(write), 0, EACH(read_absolute_path) },
	{ "read", read_narrowing, AT(read), 0, EACH(read_absolute_path) },
	{ "execute", read_narrowing, AT(execute), 0, EACH(read_absolute_path) },
	{ "protect", read_each, AT(protect), 0, EACH(read_workspace_path) },
	{ "keep", read_each, AT(keep), 0, EACH(read_kept) },
	{ "grant", read_choice_set, AT(grants), 0, sandbox_grant_names },
	{ "waive", read_choice_set, AT(waivers), 0, waivers },
};

static uint64_t *limit_in(struct limits *limits, const struct field *field)
{
	return (uint64_t *)((char *)limits + field->offset);
}

int sandbox_read(struct arena *arena, const struct node *section, struct sandbox *sandbox,
		 struct error *err)
{
	static const struct shape shape = SHAPE(struct sandbox, sandbox_fields, UNKNOWN_REFUSED);

	*sandbox = (struct sandbox){ 0 };
	if (section && fields_read(arena, &shape, section, sandbox, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT_OF(limit_fields); i++) {
		const struct field *field = &limit_fields[i];
		const struct limit_kind *kind = field->arg;
		uint64_t *limit = limit_in(&sandbox->limits, field);
		uint64_t *ceiling = limit_in(&sandbox->ceilings, field);

		if (!*limit)
			*limit = kind->standard;
		if (!*ceiling)
			*ceiling = *limit;
		if (*ceiling < *limit)
			return node_error(node_get(node_get(section, "ceilings"), field->name), err,
					  "is below the limit, %s; raise it, or lower sandbox.%s",
					  kind->format(arena, *limit), field->name);
	}
	return 0;
}
