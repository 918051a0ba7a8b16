/* scratch.h: a file for a broker, which may make none itself. */
#pragma once

/* An empty file on the data folder's disk that has no name, so it goes when it is closed, and no
 * crash leaves a request's bytes behind. Sets errno on failure. */
int scratch_file_open(const char *data_dir);
