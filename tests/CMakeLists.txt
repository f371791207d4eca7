if(CMAKE_SYSTEM_NAME STREQUAL Generic)
  add_subdirectory(bare_metal)
  return()
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

set(FEDLING_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH
  "Folder with the larger data sets and jobs; tests that need it are skipped without it")

# Adds the GoogleTest program test_<name>, with a CTest entry for each of its cases.
function(fedling_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "SOURCES;LIBRARIES")
  fedling_add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(test_${name} PRIVATE
    FEDLING_SOURCE_DIR="${PROJECT_SOURCE_DIR}" FEDLING_SHARED_DIR="${FEDLING_SHARED_DIR}")
  # Optimising test code costs more time than it saves.
  target_compile_options(test_${name} PRIVATE -O0)
  if(NOT arg_LABEL)
    set(arg_LABEL unit)
  endif()
  gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${arg_LABEL} TIMEOUT 300)
endfunction()

add_subdirectory(spec)
add_subdirectory(nn)
if(FEDLING_HOSTED)
  add_subdirectory(helpers)
  add_subdirectory(support)
  add_subdirectory(data)
  add_subdirectory(job)
  add_subdirectory(model)
  add_subdirectory(link)
  add_subdirectory(transports)
  add_subdirectory(federation)
  add_subdirectory(fuzz)
endif()
if(FEDLING_PROGRAM)
  add_subdirectory(cli)
endif()
if(FEDLING_PROGRAM AND FEDLING_INSTALL)
  add_subdirectory(package)
endif()
