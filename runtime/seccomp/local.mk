runtime_libruntime_a_SOURCES += \
	%D%/assemble.c %D%/assemble.h \
	%D%/cache.c %D%/cache.h \
	%D%/compile.c %D%/compile.h \
	%D%/decision.c %D%/decision.h \
	%D%/guard.c %D%/guard.h \
	%D%/guard_rules.c %D%/guard_rules.h \
	%D%/profile.c %D%/profile.h \
	%D%/program.c %D%/program.h \
	%D%/specialise.c %D%/specialise.h

FILTER_TEST_SOURCES = tests/unit/%D%/filter.c tests/unit/%D%/filter.h
check_PROGRAMS += tests/unit/%D%/compile_test tests/unit/%D%/guard_test tests/unit/%D%/program_test \
	tests/unit/spec/seccomp_test
tests_unit_%C%_compile_test_SOURCES = tests/unit/%D%/compile_test.c $(FILTER_TEST_SOURCES)
tests_unit_%C%_guard_test_SOURCES = tests/unit/%D%/guard_test.c $(FILTER_TEST_SOURCES)
tests_unit_%C%_program_test_SOURCES = tests/unit/%D%/program_test.c $(FILTER_TEST_SOURCES)
tests_unit_spec_seccomp_test_SOURCES = tests/unit/spec/seccomp_test.c $(FILTER_TEST_SOURCES)

noinst_PROGRAMS += tests/bench/filter_load
tests_bench_filter_load_LDADD = runtime/libruntime.a spec/libspec.a $(BASE_LIBS) \
	$(BASE_SYSTEM_LIBS) $(SECCOMP_LIBS)
