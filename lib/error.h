/* error.h: a failure's story, carried to the one place that reports it.
 *
 * A function that can fail returns -1 and fills a struct error. The code that sees the failure
 * states the cause; its callers add what only they know. Each function here returns -1, so that
 * "return error_set(...)" is the whole error path. Messages name a secret, never its value. */
#pragma once

#include <errno.h>

/* Holds no pointers, so that it can cross a fork as one message. */
struct error {
	int code; /* an errno value */
	char text[1020];
};

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

void error_format(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3);
void error_format_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);
void error_prepend(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* Macros, so that compilers and analysers see the -1. */
static inline int error_result(void)
{
	return -1;
}

/* (err, code, format, ...): the text is exactly what the format gives. */
#define error_set(...) (error_format(__VA_ARGS__), error_result())
/* (err, format, ...): a system call failed; appends ": " and errno's sentence. */
#define error_errno(...) (error_format_errno(__VA_ARGS__), error_result())
/* (err, format, ...): puts "CONTEXT: " before the text. */
#define error_wrap(...) (error_prepend(__VA_ARGS__), error_result())
