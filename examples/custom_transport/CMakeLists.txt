fedling_add_executable(example_custom_transport main.cpp)
target_link_libraries(example_custom_transport
  PRIVATE fedling::fedling Boost::headers Threads::Threads)

if(FEDLING_TESTS)
  # A socket's path may have only about 100 bytes, so this one is relative to the working directory.
  add_test(NAME example_custom_transport COMMAND example_custom_transport unix:///proc/self/cwd/socket)
  set_tests_properties(example_custom_transport PROPERTIES
    PASS_REGULAR_EXPRESSION "^hello, leader\n$" LABELS unit TIMEOUT 60)
endif()
