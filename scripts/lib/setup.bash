# setup.bash: from a fresh Debian 12 to a built tree. Only packages and containers need root.

TOP=$(realpath "${BASH_SOURCE[0]%/*}/../..")
JOBS=${JOBS:-$(nproc)}
PATH=$PATH:/usr/sbin:/sbin

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# Prints the comment at the top of the running script.
usage() {
	sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# as_root COMMAND...: the FORT_ variables go with it.
as_root() {
	local name settings=()

	for name in ${!FORT_*}; do
		settings+=("$name=${!name}")
	done
	if ((EUID == 0)); then
		env "${settings[@]}" "$@"
	else
		command -v sudo >/dev/null || die "this needs root: install sudo, or run it as root"
		sudo env "${settings[@]}" "$@"
	fi
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1) && return 0
	echo "$output" >&2
	return 1
}

# package_list LIST...
package_list() {
	local list

	for list; do
		sed -E 's/[[:space:]]*(#.*)?$//; /^$/d' "$TOP/scripts/packages/$list.txt"
	done
}

# install_packages LIST...: installs what is missing, and leaves apt alone if nothing is.
install_packages() {
	local missing apt=(DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600)

	command -v apt-get >/dev/null ||
		die "the set-up is for Debian: install what scripts/packages/ lists, and use --no-setup"
	mapfile -t missing < <(package_list "$@" | sort -u | grep -vxFf <(
		dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' |
			sed -n 's/^installed //p'
	))
	((${#missing[@]} > 0)) || return 0
	echo "Installing ${missing[*]}"
	as_root true
	# One unreachable source fails the update, though the others may have all that we need.
	quietly as_root "${apt[@]}" update || true
	quietly as_root "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
}

generate_configure() {
	(cd "$TOP" && quietly ./autogen.sh)
}

# configure_in NAME [OPTION...]: configures build/NAME.
configure_in() {
	[[ ! -e $TOP/config.status ]] ||
		die "the source folder is configured, which rules out build/: run make distclean"
	mkdir -p "$TOP/build/$1"
	(cd "$TOP/build/$1" && quietly ../../configure "${@:2}")
}

# make_in NAME [TARGET...]
make_in() {
	make --silent --jobs "$JOBS" --directory "$TOP/build/$1" "${@:2}"
}

# All that the demo and the benchmark need. Sets FORT_BUILD.
set_up_release() {
	install_packages build demo
	echo "Building in build/release"
	generate_configure
	configure_in release
	quietly make_in release
	export FORT_BUILD=$TOP/build/release
}
