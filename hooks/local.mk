noinst_LIBRARIES += %D%/libhooks.a
%C%_libhooks_a_SOURCES = %D%/lifecycle.c %D%/lifecycle.h

check_PROGRAMS += tests/unit/hooks/lifecycle_test
