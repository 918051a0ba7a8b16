noinst_LIBRARIES += %D%/libspec.a
%C%_libspec_a_SOURCES =
