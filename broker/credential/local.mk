broker_libbroker_a_SOURCES += \
	broker/credential/aws.c \
	broker/credential/credential.c broker/credential/credential.h \
	broker/credential/encoding.c broker/credential/encoding.h \
	broker/credential/filter.c broker/credential/filter.h \
	broker/credential/frames.c broker/credential/frames.h \
	broker/credential/github_app.c \
	broker/credential/jwt.c broker/credential/jwt.h \
	broker/credential/kind.h \
	broker/credential/lease.c broker/credential/lease.h \
	broker/credential/minting.c \
	broker/credential/needles.c broker/credential/needles.h \
	broker/credential/oauth2.c broker/credential/oauth2.h \
	broker/credential/plain.c \
	broker/credential/range.c broker/credential/range.h \
	broker/credential/scrubber.c broker/credential/scrubber.h \
	broker/credential/sigv4.c broker/credential/sigv4.h \
	broker/credential/strip.c \
	broker/credential/token.c broker/credential/token.h

check_PROGRAMS += \
	tests/unit/broker/credential/examples_test \
	tests/unit/broker/credential/filter_test \
	tests/unit/broker/credential/request_test
tests_unit_broker_credential_examples_test_LDADD = $(BROKER_TEST_LIBS)
tests_unit_broker_credential_filter_test_LDADD = $(BROKER_TEST_LIBS)
tests_unit_broker_credential_request_test_LDADD = $(BROKER_TEST_LIBS)
