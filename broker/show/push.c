/* push.c: a git push, as its refs and what its pack holds. */
#include "broker/protocol/git_push.h"
#include "broker/show/show.h"

bool show_push(struct slice body, struct buffer *out)
{
	(void)body;
	(void)out;
	return false;
}
