# Temporary directories, for any hosted test.
add_library(test_helpers STATIC temp_dir.cpp)
fedling_configure(test_helpers)
target_include_directories(test_helpers PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_helpers PUBLIC fedling::fedling)

if(TARGET fedling_program)
  # Runs the real program as a child process.
  add_library(program_helpers STATIC program.cpp)
  fedling_configure(program_helpers)
  target_link_libraries(program_helpers PUBLIC test_helpers)
  target_compile_definitions(program_helpers PRIVATE
    FEDLING_PROGRAM_PATH="$<TARGET_FILE:fedling_program>")
  add_dependencies(program_helpers fedling_program)
endif()
