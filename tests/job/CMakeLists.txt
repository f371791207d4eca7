fedling_add_test(job SOURCES job_test.cpp LIBRARIES test_helpers)
