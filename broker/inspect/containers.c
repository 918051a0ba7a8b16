/* containers.c: how packed data starts.
 *
 * These are looked for at every offset. So tar, ar, cpio, multipart, PDF and protobuf need no
 * reader: their members lie in them as they are, and a packed member is found by its first bytes.
 */
#include "broker/inspect/detector.h"
#include "broker/inspect/scan.h"

enum {
	TAR_BLOCK_BYTES = 512
};

/* A file of its own, or a member of a tar or multipart; not a program that knows the format. */
static bool starts_file(struct match *match)
{
	return match->from % TAR_BLOCK_BYTES == 0 || slice_is(match_before(match, 4), "\r\n\r\n");
}

#define COMPRESSED(with) .role = ROLE_COMPRESSED, .codec = (with)

static const struct detector rows[] = {
	{ "gzip", "\\x1f\\x8b\\x08[\\x00-\\x1f]", COMPRESSED(CODEC_GZIP) },
	{ "zlib", "\\x78[\\x01\\x5e\\x9c\\xda]", COMPRESSED(CODEC_ZLIB) },
	{ "zstd", "\\x28\\xb5\\x2f\\xfd", COMPRESSED(CODEC_ZSTD) },
	{ "xz", "\\xfd7zXZ\\x00", COMPRESSED(CODEC_XZ) },
	{ "bzip2", "BZh[1-9]1AY&SY", COMPRESSED(CODEC_BZIP2) },
	{ "zip", "PK\\x03\\x04", .role = ROLE_ZIP_MEMBER },
	{ "git", "PACK\\x00\\x00\\x00[\\x02\\x03]", .role = ROLE_GIT_PACK },
	/* 7z, RAR and LZ4. */
	{ SCAN_UNREADABLE,
	  "7z\\xbc\\xaf\\x27\\x1c\\x00|Rar!\\x1a\\x07|\\x04\\x22\\x4d\\x18[\\x40-\\x7f]",
	  starts_file },
};

const struct detectors container_detectors = { rows, COUNT_OF(rows), INSPECT_SECRETS };
