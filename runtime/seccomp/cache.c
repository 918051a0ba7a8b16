#include "runtime/seccomp/cache.h"

#include <limits.h>
#include <sodium.h>
#include <sys/stat.h>

#include "lib/file.h"

enum {
	DIGEST_BYTES = sizeof(struct filter_key),
	MAX_ENTRY_BYTES = DIGEST_BYTES + BPF_MAXINSNS * sizeof(struct sock_filter),
};

static struct filter_key digest_of(const struct filter_key *key, struct slice bytes)
{
	struct filter_key digest;

	crypto_generichash(digest.bytes, DIGEST_BYTES, (const unsigned char *)bytes.ptr, bytes.len,
			   key ? key->bytes : NULL, key ? DIGEST_BYTES : 0);
	return digest;
}

struct filter_key filter_key_of(struct slice description)
{
	return digest_of(NULL, description);
}

static const char *path_of(struct arena *arena, const char *folder, const struct filter_key *key)
{
	char hex[2 * DIGEST_BYTES + 1];

	return arena_printf(arena, "%s/%s", folder,
			    sodium_bin2hex(hex, sizeof(hex), key->bytes, DIGEST_BYTES));
}

bool filter_cache_get(struct arena *arena, const char *folder, const struct filter_key *key,
		      struct sock_fprog *out)
{
	auto_buffer struct buffer entry = BUFFER_MAX(MAX_ENTRY_BYTES);
	struct error ignored;
	struct slice stored;

	if (file_read(AT_FDCWD, path_of(arena, folder, key), &entry, &ignored) < 0)
		return false;

	struct slice code = buffer_slice(&entry);

	if (!slice_take(&code, DIGEST_BYTES, &stored))
		return false;

	struct filter_key digest = digest_of(key, code);

	if (memcmp(stored.ptr, digest.bytes, DIGEST_BYTES) != 0)
		return false;
	out->len = (unsigned short)(code.len / sizeof(struct sock_filter));
	out->filter = memcpy(arena_alloc(arena, code.len), code.ptr, code.len);
	return true;
}

static bool is_before(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* Drafts that a killed writer left behind count as entries, and so leave in their turn. */
static bool remove_oldest_if_full(const char *folder)
{
	auto_closedir DIR *dir = opendir(folder);
	char oldest[NAME_MAX + 1] = "";
	struct timespec oldest_time = { 0 };
	size_t count = 0;

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		struct stat status;

		if (fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		    !S_ISREG(status.st_mode))
			continue;
		if (!count++ || is_before(status.st_mtim, oldest_time)) {
			oldest_time = status.st_mtim;
			slice_copy(slice_of(entry->d_name), oldest, sizeof(oldest));
		}
	}
	return count >= FILTER_CACHE_MAX_ENTRIES && unlinkat(dirfd(dir), oldest, 0) == 0;
}

void filter_cache_put(const char *folder, const struct filter_key *key,
		      const struct sock_fprog *program)
{
	auto_arena struct arena arena = { 0 };
	auto_buffer struct buffer entry = BUFFER_MAX(MAX_ENTRY_BYTES);
	struct slice code = { (const char *)program->filter,
			      program->len * sizeof(struct sock_filter) };
	struct filter_key digest = digest_of(key, code);
	struct error ignored;

	buffer_add(&entry, (struct slice){ (const char *)digest.bytes, DIGEST_BYTES });
	buffer_add(&entry, code);
	if (file_make_dirs(folder, 0700, &ignored) < 0)
		return;
	while (remove_oldest_if_full(folder))
		continue;
	file_replace(AT_FDCWD, path_of(&arena, folder, key), buffer_slice(&entry), 0600,
		     FILE_CACHED, &ignored);
}
