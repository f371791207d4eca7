add_library(fedling_pty_relay STATIC pty_relay.cpp)
fedling_configure(fedling_pty_relay)
target_link_libraries(fedling_pty_relay PUBLIC test_helpers Threads::Threads)

fedling_add_test(transports SOURCES key_test.cpp runtime_test.cpp serial_test.cpp tcp_test.cpp
  LIBRARIES fedling::tcp fedling::serial fedling_pty_relay)
