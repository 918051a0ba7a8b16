/* harden.h: (configuration, policy, facts about the host) -> plan.
 *
 * These functions decide everything about the sandbox, and do no I/O. What they are given may be
 * changed, and shares memory with what they return. */
#pragma once

#include "spec/annotations.h"
#include "spec/plan.h"

struct harden_input {
	const struct spec *spec;
	const struct policy *policy;
	const struct wishes *wishes;
	const struct host_facts *facts;
	const char *container, *task;
};

int harden(struct arena *arena, const struct harden_input *input, struct plan *plan,
	   struct error *err);

/* For "exec": the steps of harden that concern a process. */
int harden_exec(struct arena *arena, const struct policy *policy, struct process_services services,
		unsigned passed_fds, struct spec_process *process, struct error *err);

/* For "update": holds the resources under the policy's ceilings. *limits gets those that change,
 * and 0 for the rest. */
void harden_update(struct arena *arena, const struct policy *policy,
		   struct spec_resources *resources, struct limits *limits);
