fedling_add_test(report SOURCES report_test.cpp tuning_test.cpp
  LIBRARIES test_helpers Threads::Threads)
