broker_libbroker_a_SOURCES += \
	broker/credential/bearer.c \
	broker/credential/credential.c broker/credential/credential.h
