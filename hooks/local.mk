noinst_LIBRARIES += %D%/libhooks.a
%C%_libhooks_a_SOURCES = \
	%D%/event.c %D%/event.h \
	%D%/lifecycle.c %D%/lifecycle.h \
	%D%/webhook.c %D%/webhook.h

check_PROGRAMS += tests/unit/hooks/lifecycle_test
