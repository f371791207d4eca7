fedling_add_test(data SOURCES array_test.cpp csv_test.cpp schema_test.cpp LIBRARIES test_helpers)
