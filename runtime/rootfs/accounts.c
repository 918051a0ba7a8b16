#include "runtime/rootfs/accounts.h"

#include "runtime/rootfs/file.h"

enum {
	MAX_FILE_BYTES = 16 * 1024 * 1024,
	NAME = 0,
	ID = 2,
	HOME = 5,
	SHELL = 6,
	FIELDS,
};

struct entry {
	struct slice line;
	struct slice fields[FIELDS];
};

static bool find_entry(struct slice text, uint32_t id, struct entry *entry)
{
	while (slice_next(&text, '\n', &entry->line)) {
		struct slice rest = slice_trim(entry->line);
		uint64_t found;

		for (size_t i = 0; i < FIELDS; i++)
			if (!slice_next(&rest, ':', &entry->fields[i]))
				entry->fields[i] = SLICE("");
		if (slice_to_u64(entry->fields[ID], &found) && found == id)
			return true;
	}
	return false;
}

static int read_if_present(const struct rootfs *rootfs, const char *path, struct buffer *out,
			   struct error *err)
{
	return rootfs_file_read(rootfs, path, out, err) < 0 && err->code != ENOENT ? -1 : 0;
}

/* Every line of "text" but "left_out", then "added". */
static int cover(struct rootfs *rootfs, const char *path, struct slice text, const char *left_out,
		 const char *added, struct error *err)
{
	auto_buffer struct buffer out = BUFFER_MAX(text.len + strlen(added) + 1);
	struct slice line;

	while (slice_next(&text, '\n', &line)) {
		if (line.ptr != left_out) {
			buffer_add(&out, line);
			buffer_add_byte(&out, '\n');
		}
	}
	buffer_add_text(&out, added);
	return rootfs_file_cover(rootfs, path, buffer_slice(&out), err);
}

/* The image's own name and shell for the user are kept, unless it is an account for nobody. */
static int provide_passwd(struct rootfs *rootfs, const struct spec_user *user, struct error *err)
{
	auto_buffer struct buffer text = BUFFER_MAX(MAX_FILE_BYTES);
	struct slice name = SLICE("task");
	struct slice shell = SLICE("/bin/sh");
	struct entry entry;

	if (read_if_present(rootfs, "/etc/passwd", &text, err) < 0)
		return -1;

	bool known = find_entry(buffer_slice(&text), user->uid, &entry);

	if (known)
		name = entry.fields[NAME];
	if (known && user->uid != TASK_NOBODY)
		shell = entry.fields[SHELL];

	const char *line = arena_printf(rootfs->arena, "%.*s:x:%u:%u:%.*s:%s:%.*s\n",
					SLICE_ARGS(name), user->uid, user->gid, SLICE_ARGS(name),
					rootfs->plan->home, SLICE_ARGS(shell));

	return cover(rootfs, "/etc/passwd", buffer_slice(&text), known ? entry.line.ptr : NULL,
		     line, err);
}

static int provide_group(struct rootfs *rootfs, const struct spec_user *user, struct error *err)
{
	auto_buffer struct buffer text = BUFFER_MAX(MAX_FILE_BYTES);
	struct entry entry;

	if (read_if_present(rootfs, "/etc/group", &text, err) < 0)
		return -1;
	if (find_entry(buffer_slice(&text), user->gid, &entry))
		return 0;
	return cover(rootfs, "/etc/group", buffer_slice(&text), NULL,
		     arena_printf(rootfs->arena, "task:x:%u:\n", user->gid), err);
}

int accounts_provide(struct rootfs *rootfs, struct error *err)
{
	const struct spec_user *user = &rootfs->plan->spec.process->user;

	return provide_passwd(rootfs, user, err) < 0 ? -1 : provide_group(rootfs, user, err);
}

const char *accounts_find_home(const struct rootfs *rootfs)
{
	auto_buffer struct buffer text = BUFFER_MAX(MAX_FILE_BYTES);
	struct error ignored;
	struct entry entry;

	if (rootfs_file_read(rootfs, "/etc/passwd", &text, &ignored) < 0 ||
	    !find_entry(buffer_slice(&text), rootfs->plan->spec.process->user.uid, &entry) ||
	    !entry.fields[HOME].len)
		return "/";
	return arena_strndup(rootfs->arena, entry.fields[HOME].ptr, entry.fields[HOME].len);
}
