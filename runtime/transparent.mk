# What lets unmodified programs use the broker: its sockets in the task's network, and trust in it.
runtime_libruntime_a_SOURCES += \
	runtime/steering.c runtime/steering.h \
	runtime/transparent.c runtime/transparent.h \
	runtime/trust.c runtime/trust.h \
	runtime/trust_certificate.c runtime/trust_certificate.h \
	runtime/trust_keystore.c runtime/trust_keystore.h

check_PROGRAMS += tests/unit/runtime/transparent_test tests/unit/runtime/trust_test
