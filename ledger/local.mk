noinst_LIBRARIES += %D%/libledger.a
%C%_libledger_a_SOURCES =
