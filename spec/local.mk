noinst_LIBRARIES += %D%/libspec.a
%C%_libspec_a_SOURCES =
%C%_libspec_a_SOURCES += %D%/seccomp.c %D%/seccomp.h
%C%_libspec_a_SOURCES += %D%/resources.c %D%/resources.h
