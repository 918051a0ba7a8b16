#include "spec/harden.h"

#include <sched.h>
#include <sys/stat.h>

#include "lib/landlock.h"
#include "spec/mount_options.h"
#include "spec/process.h"
#include "tests/unit/spec/support.h"

#define NAMESPACES "'namespaces': [{'type': 'pid'}, {'type': 'ipc'}]"

static struct arena arena;
static struct error err;

struct scene {
	struct parts parts;
	const char *policy;
	struct host_facts facts;
	uint32_t owner; /* of every mount's source */
};

static int clear(UNUSED void **state)
{
	arena_clear(&arena);
	return 0;
}

/* Every bind mount's source is a folder of that name. */
static int try_plan(struct scene scene, struct plan *plan)
{
	struct caller_facts caller = { .default_policy = "p", .user = "ci" };
	struct wishes wishes;
	struct spec spec;

	scene.parts.os = arena_printf(&arena, NAMESPACES "%s%s", scene.parts.os ? ", " : "",
				      scene.parts.os ?: "");
	assert_done(try_spec(&arena, scene.parts, &spec, &err), &err);
	scene.facts.landlock_abi = 6;
	scene.facts.root.path = "/image";
	scene.facts.sources = arena_array(&arena, spec.mounts.count, sizeof(struct source_facts));
	for (size_t i = 0; i < spec.mounts.count; i++)
		if (mount_has_type(&spec.mounts.items[i], "bind"))
			scene.facts.sources[i] = (struct source_facts){
				spec.mounts.items[i].source, { 1, i + 1 },       S_IFDIR,
				.uid = scene.owner,          .gid = scene.owner,
			};
	if (annotations_read(&arena, &spec.annotations, &caller, &wishes, &err) < 0)
		return -1;
	return harden(&arena,
		      &(struct harden_input){ &spec, policy_of(&arena, scene.policy ?: ""), &wishes,
					      &scene.facts, "c", "t" },
		      plan, &err);
}

static struct plan plan_of(struct scene scene)
{
	struct plan plan;

	assert_done(try_plan(scene, &plan), &err);
	return plan;
}

static const struct spec_mount *mount_at(const struct plan *plan, const char *path)
{
	list_for_each (mount, &plan->spec.mounts)
		if (strcmp(mount->destination, path) == 0)
			return mount;
	fail_msg("no mount at %s", path);
	abort();
}

static void an_unconfined_plan_adds_nothing(UNUSED void **state)
{
	struct plan plan = plan_of((struct scene){ .policy = "unconfined: true" });

	assert_true(!plan.warden && !plan.guards && !plan.landlock_abi && !plan.changes.count);
	assert_true(!plan.spec.mounts.count && !plan.spec.root.readonly &&
		    !plan.spec.process->user.uid);
}

static void limits_settle_between_policy_annotation_and_caller(UNUSED void **state)
{
	static const struct {
		const char *annotations, *resources;
		uint64_t pids, memory_mb, millicpus;
	} cases[] = {
		{ "", "", 128, 2048, 2000 },
		{ "", "'pids': {'limit': 2048}, 'memory': {'limit': -1}", 128, 2048, 2000 },
		{ "", "'pids': {'limit': 0}, 'memory': {'limit': 3221225472}", 128, 3072, 2000 },
		{ "", "'pids': {'limit': 9}, 'cpu': {'quota': 5000, 'period': 10000}", 9, 2048,
		  500 },
		{ "",
		  "'memory': {'limit': 9223372036854775807}, 'cpu': {'quota': 9223372036854775807, "
		  "'period': 1}",
		  128, 4096, 2000 },
		{ "'fort.pids': '512', 'fort.cpus': '1.5'", "'pids': {'limit': 2048}", 512, 2048,
		  1500 },
		{ "'fort.pids': '9999', 'fort.memory': '1Gi'", "'memory': {'limit': 3221225472}",
		  1024, 1024, 2000 },
	};

	for_each_case (c, cases) {
		struct plan plan = plan_of((struct scene){
			{ .top = arena_printf(&arena, "'annotations': {%s}", c->annotations),
			  .os = arena_printf(&arena, "'resources': {%s}", c->resources) },
			"sandbox: {ceilings: {pids: 1024, memory: 4Gi}}" });
		const struct spec_resources *resources = &plan.spec.os.resources;

		assert_int_equal(resources->pids.limit.value, c->pids);
		assert_int_equal(resources->memory.limit.value, c->memory_mb << 20);
		assert_int_equal(resources->memory.swap.value, c->memory_mb << 20);
		assert_int_equal(resources->cpu.quota.value, c->millicpus * 100);
	}
}

static void credentials_are_told_from_ordinary_variables(UNUSED void **state)
{
	static const char *const secret[] = {
		"GITHUB_TOKEN=abc",
		"PGPASSWORD=abc",
		"npm_config__authToken=abc",
		"AWS_SECRET_ACCESS_KEY=abc",
		"OPENAI_API_KEY=abc",
		"MYSQL_PWD=abc",
		"DATABASE_URL=postgres://u:p@h/d",
		("X=-H Bearer gh"
		 "p_0123456789abcdefghij"),
		("Y=-----BEGIN EC PRIVATE"
		 " KEY-----"),
	};
	static const char *const ordinary[] = {
		"PATH=/bin",
		"PWD=/src",
		"TOKENIZERS_PARALLELISM=off",
		"MAX_TOKENS=4096",
		"GPG_KEY=A035C8C1",
		"TOKEN_FILE=/t",
		"SSH_AUTH_SOCK=/s",
		"USE_AUTH=true",
		"SSH_PUBLIC_KEY=ssh-ed25519",
		"URL=https://h:8443/a@b",
		"NAME=task-runner-with-a-long-name-1",
		"GIT_AUTHOR_NAME=a",
	};

	for_each_case (entry, secret) {
		struct plan plan = plan_of((struct scene){
			{ .process = arena_printf(&arena, "'env': ['%s']", *entry) } });

		assert_string_equal(strchr(plan.spec.process->env.items[0], '='),
				    "=fortrun-placeholder");
	}
	for_each_case (entry, ordinary) {
		struct plan plan = plan_of((struct scene){
			{ .process = arena_printf(&arena, "'env': ['%s']", *entry) } });

		assert_string_equal(plan.spec.process->env.items[0], *entry);
	}
}

#define WORKSPACE "'mounts': [{'type': 'bind', 'source': '/src', 'destination': '/workspace'}]"

static void a_workspace_trades_its_owner_for_the_task(UNUSED void **state)
{
	static const uint32_t ids[][2] = {
		{ 1000, 65534 }, { 65534, 1000 }, { 0, 0 }, { 1001, 1001 }, { 70000, 70000 }
	};
	struct plan plan = plan_of((struct scene){ { WORKSPACE }, .owner = 1000 });
	uint32_t seen;

	for_each_case (pair, ids) {
		assert_true(spec_map_id(&mount_at(&plan, "/workspace")->uid_mappings, (*pair)[0],
					&seen));
		assert_int_equal(seen, (*pair)[1]);
	}
	assert_true(plan.guards & GUARD_SETID);
	assert_string_equal(plan.spec.process->cwd, "/workspace");
}

static void rootless_a_user_namespace_does_that_with_the_ids_there_are(UNUSED void **state)
{
	struct spec_id_mapping ranges[] = { { 0, 0, 1 }, { 1, 1, 65536 } };
	struct host_facts facts = { .rootless = true,
				    .own_uids = { ranges, 2 },
				    .own_gids = { ranges, 2 } };
	struct plan plan = plan_of((struct scene){ { WORKSPACE }, .facts = facts });
	uint32_t outer;

	assert_int_equal(mount_at(&plan, "/workspace")->uid_mappings.count, 0);
	assert_true(spec_map_id(&plan.inner_uids, 65534, &outer) && outer == 0);
	assert_false(spec_map_id(&plan.inner_uids, 65537, &outer));
	assert_true(strings_contain(&mount_at(&plan, "/home/task")->options, "uid=0,gid=0"));

	facts.own_uids.count = 1;
	assert_refusal(try_plan((struct scene){ .facts = facts }, &plan), &err, "", "/etc/subuid");
}

static void assert_mounts_are_confined(const struct plan *plan)
{
	list_for_each (mount, &plan->spec.mounts) {
		struct mount_options options = mount_options_parse(&arena, mount);

		assert_true(options.tree.set & MOUNT_ATTR_NOSUID);
		assert_null(strstr(mount->destination, "secrets"));
		if (!(options.features & MOUNT_BIND))
			continue;
		assert_int_equal(options.propagation, MS_PRIVATE | MS_REC);
		assert_true(options.tree.set & MOUNT_ATTR_NODEV);
		assert_false(mount->rights & LANDLOCK_RESOLVE_UNIX);
		if (strcmp(mount->destination, "/workspace") != 0)
			assert_true(options.tree.set & MOUNT_ATTR_RDONLY && !mount->rights);
	}
}

#define PICK(...)          \
	((const char *[]){ \
		__VA_ARGS__ })[random_below(&seed, COUNT_OF(((const char *[]){ __VA_ARGS__ })))]

static void no_configuration_gives_a_plan_weaker_than_the_policy(UNUSED void **state)
{
	uint64_t seed = 7;
	size_t planned = 0;

	for (int round = 0; round < 3000; round++, arena_clear(&arena)) {
		struct plan plan;
		struct parts parts;

		parts.top = arena_printf(&arena, "'annotations': {%s}, ",
					 PICK("", "'fort.pids': '99999'", "'fort.time': '99d'",
					      "'fort.memory': '1Ti'", "'fort.loopback': 'up'"));
		parts.top = arena_printf(&arena, "%s'mounts': [{'type': '%s', ", parts.top,
					 PICK("bind", "bind", "tmpfs", "ext4"));
		parts.top = arena_printf(&arena, "%s'source': '%s', ", parts.top,
					 PICK("/src", "/src", "/src", "/run", "/", "/dev"));
		parts.top = arena_printf(&arena, "%s'destination': '%s', ", parts.top,
					 PICK("/data", "/tmp", "/workspace/../etc", "workspace/",
					      "/dev/shm", "/run//secrets/x", "/workspace/in"));
		parts.top = arena_printf(
			&arena, "%s'options': [%s]}]", parts.top,
			PICK("", "'rw', 'rrw'", "'rsuid,rdev'", "'rshared'", "'ro', 'rrw'"));
		parts.process = PICK("'user': {'uid': 0, 'additionalGids': [0]}",
				     "'user': {'uid': 7}", "'noNewPrivileges': false",
				     "'capabilities': {'ambient': ['CAP_SYS_ADMIN']}",
				     "'oomScoreAdj': -1000");
		parts.os =
			PICK("'resources': {'unified': {'memory.max': 'max', 'pids.max': 'max'}}",
			     "'resources': {'devices': [{'allow': true}]}",
			     "'resources': {'pids': {'limit': -1}, 'memory': {'swap': -1}}",
			     "'rootfsPropagation': 'shared'", "'netDevices': {'eth0': {}}");
		if (try_plan((struct scene){ parts }, &plan) < 0)
			continue;
		planned++;

		const struct spec_process *process = plan.spec.process;
		const struct spec_resources *resources = &plan.spec.os.resources;

		assert_true(process->user.uid && !process->user.additional_gids.count &&
			    process->no_new_privileges);
		assert_true(!process->capabilities->ambient && !process->capabilities->bounding);
		assert_true(process->oom_score_adj.value > -1000);
		assert_true(plan.spec.root.readonly && plan.landlock_abi &&
			    plan.guards & GUARD_KERNEL);
		assert_true(spec_creates_namespace(&plan.spec, CLONE_NEWNET) &&
			    !plan.spec.os.net_devices.count);
		assert_true(!resources->unified.count && !resources->devices.count);
		assert_in_range(resources->pids.limit.value, 1, 128);
		assert_in_range(resources->memory.swap.value, 1, 2048L << 20);
		assert_in_range(plan.warden->limits.time_ms, 1, 8 * 3600 * 1000);
		assert_mounts_are_confined(&plan);
	}
	assert_in_range(planned, 1000, 2900);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_unconfined_plan_adds_nothing),
		cmocka_unit_test(limits_settle_between_policy_annotation_and_caller),
		cmocka_unit_test(credentials_are_told_from_ordinary_variables),
		cmocka_unit_test(a_workspace_trades_its_owner_for_the_task),
		cmocka_unit_test(rootless_a_user_namespace_does_that_with_the_ids_there_are),
		cmocka_unit_test(no_configuration_gives_a_plan_weaker_than_the_policy),
	};

	return cmocka_run_group_tests(tests, NULL, clear);
}
