/* precompile.c: prints the C source of database_images, so that no broker has to compile them. */
#include <stdio.h>

#include "broker/inspect/database.h"

enum {
	BYTES_PER_LINE = 32
};

static int print_image(enum direction direction, struct error *err)
{
	auto_free char *bytes = NULL;
	hs_database_t *database;
	size_t len;

	if (database_compile(direction, &database, err) < 0)
		return -1;

	hs_error_t result = hs_serialize_database(database, &bytes, &len);

	hs_free_database(database);
	if (result != HS_SUCCESS)
		return error_set(err, ENOMEM, "serialise the detectors: error %d", result);
	printf("{ \"");
	for (size_t i = 0; i < len; i++)
		printf("\\%o%s", (uint8_t)bytes[i], (i + 1) % BYTES_PER_LINE ? "" : "\"\n\"");
	printf("\", %zu },\n", len);
	return 0;
}

int main(void)
{
	struct error err;

	puts("#include \"broker/inspect/database.h\"\n"
	     "const struct slice database_images[DIRECTIONS] = {");
	if (print_image(OUTBOUND, &err) < 0 || print_image(INBOUND, &err) < 0) {
		fprintf(stderr, "precompile: %s\n", err.text);
		return EXIT_FAILURE;
	}
	return puts("};") < 0 || fflush(stdout) != 0;
}
