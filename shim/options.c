#include "shim/options.h"

#include "lib/file.h"
#include "lib/toml.h"
#include "policy/config.h"
#include "shim/api/options.pb-c.h"
#include "shim/message.h"

#define DEFAULT_ROOT "/run/containerd/fortrun"

enum {
	MAX_FILE_BYTES = 65536
};

static int refuse_key(const char *key, struct error *err)
{
	return error_set(err, EINVAL, "%.80s is not known; use policy, config-dir or root", key);
}

static int read_setting(const char *key, const char *value, struct runtime *runtime,
			struct error *err)
{
	const char **folder = strcmp(key, "config-dir") == 0 ? &runtime->config_dir
			      : strcmp(key, "root") == 0     ? &runtime->root
							     : NULL;

	if (folder && value[0] != '/')
		return error_set(err, EINVAL, "%s must be an absolute path", key);
	if (folder)
		*folder = value;
	else if (strcmp(key, "policy") == 0)
		runtime->pinned_policy = value[0] ? value : NULL;
	/* containerd's own two, and one that handlers copy from the stock shim's. */
	else if (strcmp(key, "TypeUrl") != 0 && strcmp(key, "ConfigPath") != 0 &&
		 strcmp(key, "SystemdCgroup") != 0)
		return refuse_key(key, err);
	return 0;
}

static int read_toml(struct arena *arena, const char *name, struct slice text,
		     struct runtime *runtime, struct error *err)
{
	struct toml_lists document = { 0 };

	if (toml_read_lists(arena, name, text, &document, err) < 0)
		return -1;
	if (document.count)
		return error_set(err, EINVAL, "%s: %.80s cannot be a list", name,
				 document.items[0].key);
	list_for_each (setting, &document.scalars)
		if (read_setting(setting->key, setting->value, runtime, err) < 0)
			return error_wrap(err, "%s", name);
	return 0;
}

static int read_generic(struct arena *arena, const GenericOptions *given, struct runtime *runtime,
			struct error *err)
{
	const char *path = given->config_path;
	struct slice text;

	if (path[0] && (file_load(arena, AT_FDCWD, path, MAX_FILE_BYTES, &text, err) < 0 ||
			read_toml(arena, path, text, runtime, err) < 0))
		return -1;
	return read_toml(arena, "options", message_bytes(given->config_body), runtime, err);
}

static int read_stock(const StockOptions *given, struct options *options, struct error *err)
{
	if (given->shim_cgroup[0])
		return error_set(err, ENOTSUP, "ShimCgroup is not supported; leave it out");
	if (given->systemd_cgroup)
		options->runtime.cgroup_manager = CGROUP_MANAGER_SYSTEMD;
	options->no_pivot = given->no_pivot_root;
	options->no_new_keyring = given->no_new_keyring;
	options->criu_work_path = given->criu_work_path[0] ? given->criu_work_path : NULL;
	return given->root[0] ? read_setting("root", given->root, &options->runtime, err) : 0;
}

static int read_any(struct arena *arena, const Any *given, struct options *options,
		    struct error *err)
{
	struct slice type = slice_of(given->type_url);
	struct slice bytes = message_bytes(given->value);
	const void *message;

	if (slice_strip_suffix(&type, "runtimeoptions.v1.Options") &&
	    (message = message_unpack(arena, &generic_options__descriptor, bytes)))
		return read_generic(arena, message, &options->runtime, err);
	if (slice_strip_suffix(&type, "containerd.runc.v1.Options") &&
	    (message = message_unpack(arena, &stock_options__descriptor, bytes)))
		return read_stock(message, options, err);
	return error_set(err, EINVAL, "cannot read those of type %.100s", given->type_url);
}

int options_read(struct arena *arena, const Any *given, const char *namespace,
		 struct options *options, struct error *err)
{
	struct runtime *runtime = &options->runtime;

	*options = (struct options){
		{ .root = DEFAULT_ROOT, .rootless = config_is_rootless(), .infers_systemd = true }
	};
	if (given && given->value.len && read_any(arena, given, options, err) < 0)
		return error_wrap(err, "runtime options");
	runtime->root = arena_printf(arena, "%s/%s", runtime->root, namespace);
	return 0;
}
