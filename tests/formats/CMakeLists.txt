fedling_add_test(formats SOURCES exchange_test.cpp LIBRARIES program_helpers nlohmann_json::nlohmann_json
  LABEL formats)

if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME Exchange.RealRuntimesAgree COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-formats)
  set_tests_properties(Exchange.RealRuntimesAgree PROPERTIES
    LABELS formats TIMEOUT 600 SKIP_REGULAR_EXPRESSION "Skipped: needs"
    ENVIRONMENT FEDLING_PROGRAM=$<TARGET_FILE:fedling_program>)
endif()
