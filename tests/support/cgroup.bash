# cgroup.bash: look at cgroups from the host, in the same way on v1 and v2.

is_cgroup_v2() {
	[[ -e /sys/fs/cgroup/cgroup.controllers ]]
}

# by_version V1 V2: prints the one that applies.
by_version() {
	if is_cgroup_v2; then echo "$2"; else echo "$1"; fi
}

# group_of PID CONTROLLER: the folder of the process's group.
group_of() {
	local controllers path

	while IFS=: read -r _ controllers path; do
		if [[ ,$controllers, == *,$2,* ]] || { [[ -z $controllers ]] && is_cgroup_v2; }; then
			echo "/sys/fs/cgroup${controllers:+/$controllers}$path"
			return 0
		fi
	done <"/proc/$1/cgroup"
	return 1
}

# assert_control PID V1_FILE=VALUE V2_FILE=VALUE: a file of the process's group has that value.
assert_control() {
	local expected=$2 group

	! is_cgroup_v2 || expected=${3:-$2}
	group=$(group_of "$1" "${expected%%.*}")
	assert_equal "${expected%%=*}=$(<"$group/${expected%%=*}")" "$expected"
}
