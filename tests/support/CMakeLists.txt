fedling_add_test(support SOURCES support_test.cpp LIBRARIES test_helpers)
