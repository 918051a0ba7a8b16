# sysroot.bash: unpack Debian's arm64 libraries into a folder, without changing the host's packages.

# sysroot_make DIR: does nothing if DIR already has the libraries that build.txt lists.
sysroot_make() {
	local root=$1 packages file link
	local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
		-o "Dir::State=$root/apt" -o "Dir::State::status=$root/apt/status"
		-o "Dir::Cache=$root/apt" -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)"
		-o Acquire::Languages=none)

	mapfile -t packages < <(package_list build | grep -e '-dev$')
	[[ $(cat "$root/packages" 2>/dev/null) != "${packages[*]}" ]] || return 0
	rm -rf "$root"
	mkdir -p "$root"/apt/{lists,archives}/partial
	: >"$root/apt/status"
	"${apt[@]}" update || true
	"${apt[@]}" install --download-only --no-install-recommends "${packages[@]}"
	for file in "$root"/apt/archives/*.deb; do
		dpkg-deb --extract "$file" "$root"
	done
	rm -r "$root/apt"
	find "$root" -type l -lname '/*' | while read -r link; do
		ln -sfn "$root$(readlink "$link")" "$link"
	done
	echo "${packages[*]}" >"$root/packages"
}
