# receipts.bash: query the task chains of the bed, straight from their files.

# receipts [CONDITION [OUTPUT]]: both are jq. Prints a line for each receipt that matches.
receipts() {
	local chains=("$DATA"/receipts/????????????????.jsonl)

	[[ ! -e ${chains[0]} ]] || jq -cr "select(${1:-true}) | ${2:-.}" "${chains[@]}"
}

has_receipt() {
	[[ -n $(receipts "$1" 2>/dev/null) ]]
}

# Waits for a receipt, since the warden writes some after the task has gone on.
assert_receipt() {
	FORT_PATIENCE=${FORT_PATIENCE:-10} eventually has_receipt "$1" && return 0
	receipts true 'del(.v, .prev, .host, .policy_hash)' >&2
	return 1
}

refute_receipt() {
	local found

	found=$(receipts "$1") || return 1
	[[ -z $found ]] && return 0
	echo "unexpected receipts: $found" >&2
	return 1
}
