noinst_LIBRARIES += runtime/libruntime.a
runtime_libruntime_a_SOURCES =

include runtime/cgroup/local.mk
include runtime/seccomp/local.mk
