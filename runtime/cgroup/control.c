#include "runtime/cgroup/control.h"

#include <stdio.h>
#include <sys/param.h>

#include "lib/file.h"

struct group control_path(const struct group *group, const char *name)
{
	struct group below;

	if (snprintf(below.path, sizeof(below.path), "%s/%s", group->path, name) >=
	    (int)sizeof(below.path))
		below.path[0] = '\0'; /* names nothing, where a cut path might name something */
	return below;
}

int control_open(const struct group *group, const char *file, int flags, struct error *err)
{
	struct group full = control_path(group, file);
	int fd = open(full.path, flags | O_CLOEXEC);

	return fd < 0 ? error_errno(err, "open %s", full.path) : fd;
}

int control_write(const struct group *group, const char *file, const char *value, struct error *err)
{
	struct group full = control_path(group, file);

	return file_write_control(AT_FDCWD, full.path, value, err);
}

struct control_text control_read_fd(int fd)
{
	struct control_text content;
	ssize_t len = fd < 0 ? 0 : pread(fd, content.text, sizeof(content.text) - 1, 0);

	content.text[len < 0 ? 0 : len] = '\0';
	return content;
}

struct control_text control_read(const struct group *group, const char *file)
{
	struct group full = control_path(group, file);
	auto_close int fd = open(full.path, O_RDONLY | O_CLOEXEC);

	return control_read_fd(fd);
}

uint64_t control_number(struct slice text)
{
	uint64_t value;

	text = slice_trim(text);
	if (slice_is(text, "max"))
		return UINT64_MAX;
	return slice_to_u64(text, &value) ? value : 0;
}

uint64_t control_read_number(const struct group *group, const char *file)
{
	struct control_text content = control_read(group, file);

	return control_number(slice_of(content.text));
}

uint64_t control_keyed_number(const char *text, const char *key)
{
	struct slice rest = slice_of(text);
	struct slice line;

	while (slice_next(&rest, '\n', &line))
		if (slice_strip_prefix(&line, key) && slice_strip_prefix(&line, " "))
			return control_number(line);
	return 0;
}

bool patience_wait(struct patience *patience)
{
	uint64_t pause_us = MIN(100 + patience->waited_us / 2, 50000);

	if (patience->waited_us >= patience->limit_ms * 1000)
		return false;
	usleep((useconds_t)pause_us);
	patience->waited_us += pause_us;
	return true;
}
