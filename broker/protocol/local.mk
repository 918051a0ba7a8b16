broker_libbroker_a_SOURCES += \
	broker/protocol/protocol.c broker/protocol/protocol.h
