fedling_add_test(link SOURCES channel_test.cpp reliable_link_test.cpp wire_format_test.cpp
  LIBRARIES fedling::core)
