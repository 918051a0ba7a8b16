#include "runtime/cgroup/devices.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include "runtime/cgroup/control.h"
#include "runtime/cgroup/device_rules.h"

static int write_exceptions(struct arena *arena, const struct group *group,
			    const struct device_rules *rules, struct error *err)
{
	const char *usual = rules->allow_by_default ? "devices.allow" : "devices.deny";
	const char *exceptional = rules->allow_by_default ? "devices.deny" : "devices.allow";
	struct device_rules exceptions;

	if (device_rules_to_exceptions(arena, rules, &exceptions, err) < 0 ||
	    control_write(group, usual, "a", err) < 0)
		return -1;

	auto_close int fd = control_open(group, exceptional, O_WRONLY, err);

	if (fd < 0)
		return -1;
	list_for_each (exception, &exceptions) {
		const char *text = device_rule_text(arena, exception);

		if (write(fd, text, strlen(text)) < 0)
			return error_errno(err, "write \"%s\" to %s/%s", text, group->path,
					   exceptional);
	}
	return 0;
}

/* Since Linux 5.11 a program is charged to the memory cgroup, not to RLIMIT_MEMLOCK. */
static int attach_program(struct arena *arena, const struct group *group,
			  const struct device_rules *rules, struct error *err)
{
	struct device_program program = device_rules_compile(arena, rules);
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
	attr.insns = (uintptr_t)program.items;
	attr.insn_cnt = (uint32_t)program.count;
	attr.license = (uintptr_t) "";
	strcpy(attr.prog_name, "fortrun_devices");

	auto_close int program_fd =
		(int)TEMP_FAILURE_RETRY(syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr)));

	if (program_fd < 0)
		return error_errno(err, "linux.resources.devices: load the BPF filter");

	auto_close int group_fd = control_open(group, ".", O_RDONLY | O_DIRECTORY, err);

	if (group_fd < 0)
		return -1;
	memset(&attr, 0, sizeof(attr));
	attr.target_fd = (uint32_t)group_fd;
	attr.attach_bpf_fd = (uint32_t)program_fd;
	attr.attach_type = BPF_CGROUP_DEVICE;
	attr.attach_flags = BPF_F_ALLOW_MULTI; /* a sub-group's program adds to ours */
	if (syscall(SYS_bpf, BPF_PROG_ATTACH, &attr, sizeof(attr)) < 0)
		return error_errno(err, "linux.resources.devices: attach the BPF filter to %s",
				   group->path);
	return 0;
}

int devices_restrict(const struct cgroup *cgroup, const struct spec_device_rules *given,
		     struct error *err)
{
	auto_arena struct arena arena = { 0 };
	struct device_rules rules = device_rules_from_spec(&arena, given);
	struct group group;

	if (cgroup->rootless || cgroup->mode == CGROUP_NONE ||
	    (rules.allow_by_default && !rules.count))
		return 0;
	if (layout_task(cgroup, "devices", &group, err) < 0)
		return error_wrap(err, "linux.resources.devices");
	if (cgroup->mode == CGROUP_V2)
		return attach_program(&arena, &group, &rules, err);
	return write_exceptions(&arena, &group, &rules, err);
}
