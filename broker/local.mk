noinst_LIBRARIES += broker/libbroker.a
broker_libbroker_a_SOURCES = \
	broker/http/message.c broker/http/message.h \
	broker/http/stream.c broker/http/stream.h \
	broker/job.c broker/job.h \
	broker/link.c broker/link.h \
	broker/secret.c broker/secret.h \
	broker/spool.c broker/spool.h \
	broker/upstream/fetch.h

# What a unit test of the broker links with.
BROKER_TEST_LIBS = broker/libbroker.a $(BASE_LIBS) $(BASE_SYSTEM_LIBS) $(BROKER_LIBS) $(CMOCKA_LIBS)

include broker/credential/local.mk
include broker/protocol/local.mk
