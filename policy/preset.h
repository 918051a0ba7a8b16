/* preset.h: the policy fragments that ship with fortrun, from policy/presets/.
 *
 * A preset adds services of its own and changes nothing else. The operator's denials bind them. */
#pragma once

#include "policy/service.h"

struct preset_file {
	const char *name, *yaml;
};

/* Made by the build. It ends with a NULL name. */
extern const struct preset_file preset_files[];

/* Parses the preset that an item of "use" names. */
int preset_find(struct arena *arena, const struct node *item, const struct node **preset,
		struct error *err);
int preset_add_services(struct arena *arena, const char *name, const struct node *preset,
			struct services *services, struct error *err);
/* Applies a policy's "mirrors" to the services that presets have added. */
int preset_apply_mirrors(struct arena *arena, const struct node *mirrors, struct services *services,
			 struct error *err);
