#include "shim/actions.h"

#include <stdnoreturn.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "ledger/digest.h"
#include "lib/child.h"
#include "lib/file.h"
#include "lib/json.h"
#include "lib/unix_socket.h"
#include "runtime/features.h"
#include "runtime/log.h"
#include "runtime/self.h"
#include "shim/api/options.pb-c.h"
#include "shim/bundle.h"
#include "shim/message.h"
#include "shim/server.h"
#include "spec/spec.h"

#define SOCKET_DIR "/run/containerd/s"
#define ADDRESS_FILE "address" /* where containerd 1.6 looks after a restart */

enum {
	LISTEN_FD = 3,
	MAX_INFO_BYTES = 1 << 20,
};

static int print(struct slice bytes, struct error *err)
{
	return file_write_all(STDOUT_FILENO, bytes) < 0 ? error_errno(err, "print the answer") : 0;
}

static const char *in_bundle(const struct invocation *call, const char *name)
{
	return arena_printf(call->arena, "%s/%s", call->bundle, name);
}

/* One name for all of a pod's containers. It differs from the stock shim's for the same pod. */
static int name_socket(const struct invocation *call, struct digest *name, struct error *err)
{
	const struct node *config;
	struct slice text;

	if (file_load(call->arena, AT_FDCWD, in_bundle(call, "config.json"), SPEC_MAX_BYTES, &text,
		      err) < 0 ||
	    json_parse(call->arena, "config.json", text, &config, err) < 0)
		return -1;

	const char *pod =
		node_get_text(node_get(config, "annotations"), "io.kubernetes.cri.sandbox-id");

	*name = digest_of(slice_of(arena_printf(call->arena, "fortrun:%s/%s/%s", call->address,
						call->namespace, pod && pod[0] ? pod : call->id)));
	return 0;
}

/* Locked, so that two of us do not both find a socket dead and replace it. */
static int lock_socket_dir(struct error *err)
{
	if (file_make_dirs(SOCKET_DIR, 0711, err) < 0)
		return -1;

	auto_close int fd = open(SOCKET_DIR, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 || flock(fd, LOCK_EX) < 0)
		return error_errno(err, "lock " SOCKET_DIR);
	return take_fd(&fd);
}

/* Whether a shim listens there. The socket of a dead one is removed. */
static bool keep_if_served(int dir_fd, const char *name)
{
	struct error err;
	auto_close int fd = unix_socket_connect(dir_fd, name, SOCK_STREAM, &err);

	if (fd < 0 && err.code == ECONNREFUSED)
		unlinkat(dir_fd, name, 0);
	return fd >= 0;
}

/* When memory runs out, a shim goes before containerd does. */
static void raise_oom_score(struct arena *arena)
{
	static const char path[] = "/proc/self/oom_score_adj";
	struct error ignored;
	struct slice text;
	int64_t score;

	if (file_load(arena, AT_FDCWD, path, 16, &text, &ignored) == 0 &&
	    slice_to_i64(slice_trim(text), &score))
		file_write_control(AT_FDCWD, path, arena_printf(arena, "%d", (int)score + 1),
				   &ignored);
}

/* containerd reads our output to its end, so the shim keeps none of it; it logs to a fifo. Every
 * container's init is a fork of this process, so it runs from a copy that cannot be written. */
static noreturn void become_shim(const struct invocation *call, int listen_fd, char *socket_path)
{
	char *argv[] = { call->program, "-namespace",  call->namespace, "-id",       call->id,
			 "-address",    call->address, "serve",         socket_path, NULL };
	int log_fd = open(in_bundle(call, "log"), O_RDWR | O_NONBLOCK | O_CLOEXEC);
	struct error err;

	if (child_detach() < 0 || (log_fd >= 0 && dup2(log_fd, STDERR_FILENO) < 0) ||
	    dup2(listen_fd, LISTEN_FD) < 0 || fcntl(LISTEN_FD, F_SETFD, 0) < 0 ||
	    sys_close_all(LISTEN_FD + 1, NULL, 0) < 0)
		error_format_errno(&err, "leave containerd");
	else if (self_protect(&(struct runtime){ call->arena, .argv = argv }, &err) == 0 &&
		 action_serve(call, socket_path, &err) == 0)
		_exit(EXIT_SUCCESS);
	log_error(err.text);
	_exit(EXIT_FAILURE);
}

static int ensure_shim(const struct invocation *call, const char *name, char *path,
		       struct error *err)
{
	auto_close int dir_fd = lock_socket_dir(err);

	if (dir_fd < 0 || keep_if_served(dir_fd, name))
		return dir_fd < 0 ? -1 : 0;

	auto_close int listen_fd = unix_socket_listen(dir_fd, name, SOCK_STREAM, err);

	if (listen_fd < 0)
		return -1;
	if (fchmodat(dir_fd, name, 0600, 0) < 0)
		return error_errno(err, "protect %s", path);
	close_fd(&dir_fd);

	pid_t pid = fork();

	if (pid == 0)
		become_shim(call, listen_fd, path);
	return pid < 0 ? error_errno(err, "fork") : 0;
}

/* A bare address means the Task service's version 2, which every containerd accepts. */
int action_start(const struct invocation *call, struct error *err)
{
	struct digest name;

	if (name_socket(call, &name, err) < 0)
		return -1;

	char *path = arena_printf(call->arena, SOCKET_DIR "/%s", name.hex);
	struct slice address = slice_of(arena_printf(call->arena, "unix://%s", path));

	if (file_replace(AT_FDCWD, in_bundle(call, ADDRESS_FILE), address, 0644, FILE_CACHED, err) <
		    0 ||
	    ensure_shim(call, name.hex, path, err) < 0)
		return -1;
	return print(address, err);
}

int action_serve(const struct invocation *call, const char *socket_path, struct error *err)
{
	struct slice events = slice_of(
		getenv("TTRPC_ADDRESS") ?: arena_printf(call->arena, "%s.ttrpc", call->address));

	slice_strip_prefix(&events, "unix://");
	if (fcntl(LISTEN_FD, F_SETFD, FD_CLOEXEC) < 0)
		return error_set(err, EINVAL, "\"serve\" is run by \"start\" alone");
	prctl(PR_SET_NAME, "containerd-shim");
	raise_oom_score(call->arena);
	return server_run(
		&(struct server_settings){ LISTEN_FD, socket_path, call->namespace, events.ptr },
		err);
}

static void remove_dead_socket(const struct invocation *call)
{
	struct error ignored;
	struct slice name;

	if (file_load(call->arena, AT_FDCWD, in_bundle(call, ADDRESS_FILE), PATH_MAX, &name,
		      &ignored) < 0 ||
	    !slice_strip_prefix(&name, "unix://" SOCKET_DIR "/"))
		return;

	auto_close int dir_fd = lock_socket_dir(&ignored);

	if (dir_fd >= 0)
		keep_if_served(dir_fd, name.ptr);
}

int action_delete(const struct invocation *call, struct error *err)
{
	const DeleteResponse *exit = bundle_read_exit(call->arena, call->bundle, call->id);

	remove_dead_socket(call);
	if (bundle_clean(call->arena, call->bundle, call->id, err) < 0)
		return -1;
	return print(message_bytes(message_pack(call->arena, &exit->base)), err);
}

int action_info(const struct invocation *call, struct error *err)
{
	auto_buffer struct buffer options = BUFFER_MAX(MAX_INFO_BYTES);
	auto_buffer struct buffer json = BUFFER_MAX(MAX_INFO_BYTES);
	RuntimeVersion version = RUNTIME_VERSION__INIT;
	RuntimeInfo info = RUNTIME_INFO__INIT;
	Any features = ANY__INIT;

	if (!isatty(STDIN_FILENO) && file_read_fd(STDIN_FILENO, "the options", &options, err) < 0)
		return -1;
	if (options.len &&
	    !(info.options = message_unpack(call->arena, &any__descriptor, buffer_slice(&options))))
		return error_set(err, EINVAL, "the options on standard input are malformed");
	features_write(call->arena, &json);
	features.type_url = "types.containerd.io/opencontainers/runtime-spec/1/features/Features";
	features.value = (ProtobufCBinaryData){ json.len, (uint8_t *)json.bytes };
	version.version = PACKAGE_VERSION;
	info.name = "io.containerd.fortrun.v2";
	info.version = &version;
	info.features = &features;
	return print(message_bytes(message_pack(call->arena, &info.base)), err);
}
