fedling_add_test(model SOURCES model_test.cpp LIBRARIES test_helpers)
