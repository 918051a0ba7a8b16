noinst_LIBRARIES += %D%/libhooks.a
%C%_libhooks_a_SOURCES = %D%/lifecycle.c %D%/lifecycle.h
