runtime_libruntime_a_SOURCES += %D%/criu.h

if WITH_CRIU
runtime_libruntime_a_SOURCES += \
	%D%/checkpoint.c \
	%D%/outside.c %D%/outside.h \
	%D%/request.c %D%/request.h \
	%D%/restore.c \
	%D%/worker.c %D%/worker.h

# The messages are compiled from the description that CRIU installs.
CRIU_MESSAGES = %D%/rpc.pb-c.c %D%/rpc.pb-c.h
nodist_runtime_libruntime_a_SOURCES = $(CRIU_MESSAGES)
BUILT_SOURCES += $(CRIU_MESSAGES)
CLEANFILES += $(CRIU_MESSAGES)

%D%/rpc.pb-c.c: %D%/rpc.pb-c.h
%D%/rpc.pb-c.h: $(CRIU_PROTO)
	$(AM_V_GEN)$(MKDIR_P) %D% && $(PROTOC_C) --proto_path=$(<D) --c_out=%D% $<
else
runtime_libruntime_a_SOURCES += %D%/absent.c
endif
