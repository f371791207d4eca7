fedling_add_test(ble
  SOURCES turns_test.cpp url_test.cpp ${PROJECT_SOURCE_DIR}/transports/ble/turns.cpp
  LIBRARIES fedling::ble)
target_include_directories(test_ble PRIVATE ${PROJECT_SOURCE_DIR}/transports)

# What a build without libsystemd has in the transport's place must go on compiling.
add_library(ble_absent OBJECT ${PROJECT_SOURCE_DIR}/transports/ble/absent.cpp)
fedling_configure(ble_absent)
target_link_libraries(ble_absent PRIVATE fedling::fedling)

# Emulating a sanitizer's checks takes too long, and Debian's kernel here is for x86-64.
if(NOT FEDLING_PROGRAM OR CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS MATCHES sanitize)
  return()
endif()

# All of its cases share one boot of the virtual machine.
fedling_add_executable(test_bluez bluez_test.cpp room.cpp)
target_link_libraries(test_bluez PRIVATE program_helpers GTest::gmock GTest::gtest_main)
target_compile_definitions(test_bluez PRIVATE FEDLING_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(test_bluez PRIVATE -O0)
add_test(NAME bluez
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/vm/run.sh ${PROJECT_BINARY_DIR}/vm $<TARGET_FILE:test_bluez>)
set_tests_properties(bluez PROPERTIES LABELS ble SKIP_RETURN_CODE 77 TIMEOUT 1800 COST 1000)
