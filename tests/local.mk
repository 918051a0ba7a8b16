# The probe runs inside test images, so it is static and never sanitized.
if HAVE_STATIC_LIBC
noinst_PROGRAMS += tests/support/probe/probe
endif
tests_support_probe_probe_SOURCES = \
	tests/support/probe/kernel.c \
	tests/support/probe/main.c \
	tests/support/probe/network.c \
	tests/support/probe/probe.h \
	tests/support/probe/process.c
tests_support_probe_probe_CFLAGS = $(AM_CFLAGS) -fno-sanitize=all
tests_support_probe_probe_LDFLAGS = -static
tests_support_probe_probe_LDADD =

# What scripts/lint gives to clang-tidy, one word after another.
print-cppflags:
	@echo $(DEFS) $(filter-out -I$(top_srcdir),$(AM_CPPFLAGS)) $(CPPFLAGS)
.PHONY: print-cppflags
