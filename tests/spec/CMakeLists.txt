fedling_add_test(spec SOURCES spec_test.cpp LIBRARIES fedling::core)
