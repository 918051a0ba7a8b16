/* absent.c: stands in for the rest of this folder in a build without CRIU. */
#include "runtime/criu/criu.h"

static int refuse(struct error *err)
{
	return error_set(err, ENOTSUP, "this fortrun was built without CRIU; see --with-criu");
}

int criu_checkpoint(const struct container *container, const struct criu_settings *settings,
		    struct error *err)
{
	(void)container, (void)settings;
	return refuse(err);
}

int criu_restore(const struct runtime *runtime, const char *id,
		 const struct create_options *options, const struct criu_settings *settings,
		 struct started *started, struct error *err)
{
	(void)runtime, (void)id, (void)options, (void)settings, (void)started;
	return refuse(err);
}
