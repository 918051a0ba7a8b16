# policy.bash: write the bed's policies and credentials.

# policy_write NAME: the policy is on standard input, less its "version" line.
policy_write() {
	{
		echo 'version: 1'
		cat
	} >"$CONFIG/policies/$1.yaml"
}

# policy_use NAME: writes the policy as policy_write does, and pins it for every later task.
policy_use() {
	policy_write "$1"
	runtime_flags --policy "$1"
}

# Later containers are plain OCI containers.
unconfined() {
	policy_use unconfined <<<'unconfined: true'
}

# Later containers get the default policy again.
confined() {
	runtime_flags
}

# secret_write NAME VALUE: stores the value in $CONFIG/secrets/NAME.
secret_write() {
	(
		umask 077
		mkdir -p "$CONFIG/secrets"
		printf '%s\n' "$2" >"$CONFIG/secrets/$1"
	)
}

# credential_write NAME: adds a credential. Its keys are on standard input, not indented.
credential_write() {
	local file=$CONFIG/credentials.yaml

	[[ -e $file ]] || (umask 077 && printf 'version: 1\ncredentials:\n' >"$file")
	{
		echo "  $1:"
		sed 's/^/    /'
	} >>"$file"
}

# credential_bearer NAME HOST TOKEN
credential_bearer() {
	secret_write "$1" "$3"
	credential_write "$1" <<-EOF
		hosts: ["$2"]
		bearer: {file: $CONFIG/secrets/$1}
	EOF
}
