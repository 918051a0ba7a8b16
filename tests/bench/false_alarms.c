/* false_alarms.c: inspect every file below some folders, as a request's body and as an answer.
 *
 * usage: false_alarms FOLDER...
 * Prints each alarm, and then the rates and the speed. Ends with 1 if a rate is 0.1 % or more. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

#include "broker/inspect/scan.h"

enum {
	OPEN_FOLDERS = 64,
	FILES_PER_ALARM = 1000,
};

struct tally {
	const char *name;
	unsigned classes;
	size_t files, bytes, alarms, refusals, by_class[INSPECT_CLASSES];
	double seconds;
};

static struct tally outbound = { "outbound", INSPECT_OUTBOUND };
static struct tally inbound = { "inbound", INSPECT_INBOUND };
static struct scanner *scanner;

static void inspect(struct tally *tally, const char *path, struct slice bytes)
{
	struct scan scan = { .classes = tally->classes };
	clock_t start = clock();
	struct error err;
	bool refused = scan_bytes(scanner, &scan, bytes, &err) < 0;

	tally->seconds += (double)(clock() - start) / CLOCKS_PER_SEC;
	tally->files++;
	tally->bytes += bytes.len;
	tally->refusals += refused;
	tally->alarms += refused || scan_found(&scan);
	if (refused)
		printf("%s\trefused\t%s\t%s\n", tally->name, err.text, path);
	for (size_t i = 0; i < INSPECT_CLASSES; i++) {
		const struct finding *finding = &scan.findings[i];

		if (!finding->detector)
			continue;
		tally->by_class[i]++;
		printf("%s\t%s\t%s\t%s\n", tally->name, finding->detector, finding->within, path);
	}
}

static int visit(const char *path, const struct stat *status, int type,
		 __attribute__((unused)) struct FTW *place)
{
	if (type != FTW_F || !S_ISREG(status->st_mode) || !status->st_size)
		return 0;

	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t len = (size_t)status->st_size;
	char *bytes = mmap(NULL, len, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED) {
		perror(path);
		return 0;
	}
	inspect(&outbound, path, (struct slice){ bytes, len });
	if (scan_is_text((struct slice){ bytes, len }))
		inspect(&inbound, path, (struct slice){ bytes, len });
	return munmap(bytes, len);
}

static bool report(const struct tally *tally)
{
	if (!tally->files)
		return true;
	printf("# %s: %zu of %zu files (%.3f %%):", tally->name, tally->alarms, tally->files,
	       100.0 * (double)tally->alarms / (double)tally->files);
	for (enum inspect_class i = 0; i < INSPECT_CLASSES; i++)
		if (tally->classes & 1U << i)
			printf(" %s %zu,", inspect_class_name(i), tally->by_class[i]);
	printf(" refused %zu; %.0f MB at %.0f MB/s\n", tally->refusals, (double)tally->bytes / 1e6,
	       (double)tally->bytes / 1e6 / tally->seconds);
	return tally->alarms * FILES_PER_ALARM < tally->files;
}

int main(int argc, char **argv)
{
	static const struct inspect_patterns none;
	FILE *scratch = tmpfile();
	struct error err = { .text = "usage: false_alarms FOLDER..." };

	if (argc < 2 || !scratch || scan_init(&none, &err) < 0 ||
	    scanner_new(fileno(scratch), &scanner, &err) < 0) {
		fprintf(stderr, "%s\n", scratch ? err.text : "cannot make a scratch file");
		return 2;
	}
	for (int i = 1; i < argc; i++) {
		if (nftw(argv[i], visit, OPEN_FOLDERS, FTW_PHYS) < 0) {
			perror(argv[i]);
			return 2;
		}
	}

	bool outbound_is_low = report(&outbound);

	return report(&inbound) && outbound_is_low ? 0 : 1;
}
