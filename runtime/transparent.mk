# What lets unmodified programs use the broker: its sockets in the task's network, and trust in it.
runtime_libruntime_a_SOURCES += \
	runtime/steering.c runtime/steering.h \
	runtime/transparent.c runtime/transparent.h

check_PROGRAMS += tests/unit/runtime/transparent_test
