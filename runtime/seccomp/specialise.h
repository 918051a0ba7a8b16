/* specialise.h: what a BPF program does with one system call, before its arguments are known. */
#pragma once

#include "runtime/seccomp/decision.h"

/* Fails unless the program is well formed and keeps to the instructions that we can follow. */
int specialise_check(const struct sock_fprog *program, struct error *err);
/* Follows a checked program for the first value of each span. Returns the tests of arguments that
 * remain, and shortens both spans to the values that take the same way. */
const struct decision *specialise(struct decision_graph *graph, const struct sock_fprog *program,
				  struct span *arch, struct span *number);
