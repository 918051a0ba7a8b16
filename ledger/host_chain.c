#include "ledger/host_chain.h"

#include <fcntl.h>
#include <sys/file.h>

#include "ledger/folder.h"
#include "lib/file.h"

static int append(int data_fd, const struct host_key *key, const struct task_identity *identity,
		  const struct receipt *entry, struct error *err)
{
	auto_chain struct chain host = chain_new(
		ledger_open_chain(data_fd, HOST_CHAIN, O_RDWR | O_APPEND | O_CREAT, err), key);
	auto_arena struct arena arena = { 0 };
	struct tail tail;

	if (host.fd < 0)
		return -1;
	if (TEMP_FAILURE_RETRY(flock(host.fd, LOCK_EX)) < 0)
		return error_errno(err, "lock");
	if (record_read_tail(&arena, host.fd, &tail, err) < 0)
		return -1;
	chain_resume(&host, &tail, NULL);
	/* A write that was cut between an entry and its seal leaves no torn bytes. Saying so lets
	 * a verifier refuse any other entry that lacks its seal. */
	if (tail.last.root && !tail.torn.len && !record_is(&tail.last, "seal"))
		chain_stage(&host, NULL,
			    &(struct receipt){ .kind = "gap",
					       .reason = "unsealed-tail",
					       .detail = "a write was cut short before its seal" });
	chain_stage(&host, identity, entry);
	chain_stage_seal(&host, NULL);
	return chain_commit(&host, err);
}

int host_chain_note(int data_fd, const struct chain *chain, const struct task_identity *identity,
		    const struct receipt *receipt, struct error *err)
{
	auto_arena struct arena arena = { 0 };
	struct receipt entry = {
		.kind = receipt->kind,
		.reason = receipt->reason,
		.count = chain->written.seq,
		.extra = slice_of(
			arena_printf(&arena, "{\"head\":\"%s\"}", chain->written.head.hex)),
	};

	if (append(data_fd, chain->key, identity, &entry, err) < 0)
		return error_wrap(err, "the host's chain");
	if (strcmp(receipt->kind, "end") == 0 && fchmod(chain->fd, CHAIN_MODE_CLOSED) < 0)
		return error_errno(err, "make the task's chain read-only");
	return 0;
}

int host_chain_add(int data_fd, const struct task_identity *identity, const struct receipt *entry,
		   struct error *err)
{
	SCOPED(host_key_clear) struct host_key key = { 0 };

	if (host_key_load_secret(data_fd, &key, err) < 0 ||
	    append(data_fd, &key, identity, entry, err) < 0 ||
	    file_sync(data_fd, ledger_chain_path(HOST_CHAIN).text, err) < 0)
		return error_wrap(err, "the host's chain");
	return 0;
}
