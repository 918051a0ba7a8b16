noinst_LIBRARIES += %D%/libconsole.a
%C%_libconsole_a_SOURCES = \
	%D%/api.h \
	%D%/api_receipts.c \
	%D%/api_tasks.c \
	%D%/api_why.c \
	%D%/arguments.c %D%/arguments.h \
	%D%/cmd_receipts.c \
	%D%/cmd_tasks.c \
	%D%/command.h \
	%D%/output.c %D%/output.h \
	%D%/remedy.c %D%/remedy.h \
	%D%/rows.c %D%/rows.h \
	%D%/since.c %D%/since.h
CONSOLE_LIBS = %D%/libconsole.a $(BASE_LIBS) $(BASE_SYSTEM_LIBS)

bin_PROGRAMS += fortctl
fortctl_SOURCES = %D%/main.c
fortctl_LDADD = $(CONSOLE_LIBS)
