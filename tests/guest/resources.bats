#!/usr/bin/env bats
# The controllers that need a disk or a kernel of the test's own.

load guest

@test "block I/O, huge pages and network classes reach the kernel" {
	unconfined
	modprobe bfq
	echo bfq >/sys/block/vda/queue/scheduler
	disk=$(</sys/block/vda/dev)
	bundle_edit '($disk | split(":") | {major: (.[0] | tonumber), minor: (.[1] | tonumber)}) as $d
		| .linux.resources += {hugepageLimits: [{pageSize: "2MB", limit: 4194304}],
			blockIO: {weight: 300, weightDevice: [$d + {weight: 200}],
				throttleWriteIOPSDevice: [$d + {rate: 900}]}} + $more' --arg disk "$disk" \
		--argjson more "$(by_version \
			'{"network": {"classID": 7, "priorities": [{"name": "lo", "priority": 2}]}}' '{}')"
	task_start sleep 600
	pid=$(task_pid)
	assert_control "$pid" hugetlb.2MB.limit_in_bytes=4194304 hugetlb.2MB.max=4194304
	assert_control "$pid" "blkio.throttle.write_iops_device=$disk 900" \
		"io.max=$disk rbps=max wbps=max riops=max wiops=900"
	assert_control "$pid" "blkio.bfq.weight_device=default 300"$'\n'"$disk 200" \
		"io.bfq.weight=default 300"$'\n'"$disk 200"
	if ! is_cgroup_v2; then
		assert_control "$pid" net_cls.classid=7
		assert_control "$pid" 'net_prio.ifpriomap=lo 2'
	fi
	assert_equal "$(fortrun events --stats "$ID" | jq '.data.hugetlb."2MB".limit')" 4194304
}
