fedling_add_test(fixed SOURCES fixed_test.cpp LIBRARIES program_helpers LABEL formats)
