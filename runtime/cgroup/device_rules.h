/* device_rules.h: a container's device rules, in the forms that v1 and v2 enforce.
 *
 * For each of read, write and mknod, the last rule that matches decides. Nothing here looks at the
 * host. */
#pragma once

#include <linux/bpf.h>

#include "spec/resources.h"

enum {
	DEVICE_ANY = -1,
	DEVICE_ALL_ACCESS = BPF_DEVCG_ACC_READ | BPF_DEVCG_ACC_WRITE | BPF_DEVCG_ACC_MKNOD,
};

struct device_rule {
	bool allow;
	char type;            /* 'b' or 'c' */
	int32_t major, minor; /* or DEVICE_ANY */
	int32_t access;       /* BPF_DEVCG_ACC_* */
};

struct device_rules {
	LIST(struct device_rule);
	bool allow_by_default;
};

struct device_program {
	LIST(struct bpf_insn);
};

/* The caller's rules, followed by those for the devices that every container has. */
struct device_rules device_rules_from_spec(struct arena *arena,
					   const struct spec_device_rules *given);
/* v1 has only a default and exceptions to it, so it cannot take back a part of a wildcard. */
int device_rules_to_exceptions(struct arena *arena, const struct device_rules *rules,
			       struct device_rules *exceptions, struct error *err);
/* As v1 spells it: "c 1:3 rwm". */
const char *device_rule_text(struct arena *arena, const struct device_rule *rule);
struct device_program device_rules_compile(struct arena *arena, const struct device_rules *rules);
