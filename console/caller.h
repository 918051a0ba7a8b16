/* caller.h: who is asking, as the kernel says, and what that lets them do. Nothing that a caller
 * sends has a say in it.
 *
 * Root is whoever its session logged in as, so sudo hides nobody. Any other user is themselves: a
 * process without a login uid may choose one, so for them it bars and never grants. */
#pragma once

#include "ledger/receipt.h"
#include "policy/policy.h"

struct person {
	uid_t uid;
	const char *name;
	struct strings groups;
};

struct caller {
	struct person person;
	struct person login;   /* the same, if there is no other */
	bool is_administrator; /* root, or the user whose data folder it is */
};

struct caller caller_of_self(struct arena *arena);
int caller_of_socket(struct arena *arena, int socket_fd, struct caller *caller, struct error *err);

/* Whether they are the task's owner or its launcher. */
bool caller_has_task(const struct caller *caller, const struct task_identity *task);
bool caller_is_reviewer(const struct caller *caller, const struct review *review);
/* The one rule on who may approve. *as_self says that only "review: {self: true}" allows it. */
int caller_may_approve(const struct caller *caller, const struct config *config,
		       const struct policy *policy, const struct task_identity *task, bool *as_self,
		       struct error *err);
