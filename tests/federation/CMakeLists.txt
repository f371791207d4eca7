# The fuzzers use it too.
add_library(federation_rig STATIC rig.cpp)
fedling_configure(federation_rig)
target_include_directories(federation_rig PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(federation_rig PUBLIC fedling::core)

fedling_add_test(federation
  SOURCES codecs_test.cpp
          fault_simulator.cpp faults_test.cpp messages_test.cpp refusals_test.cpp rounds_test.cpp
          strategies_test.cpp turns_test.cpp
  LIBRARIES federation_rig)

fedling_add_test(leader_and_worker
  SOURCES held_out_test.cpp hosted_test.cpp library_guide_test.cpp relay_test.cpp
  LIBRARIES fedling::tcp test_helpers Threads::Threads)

fedling_add_test(split_and_radio
  SOURCES radio_test.cpp split_test.cpp
  LIBRARIES federation_rig fedling::tcp test_helpers Threads::Threads)

if(TARGET fedling_program)
  fedling_add_test(processes SOURCES processes_test.cpp LIBRARIES program_helpers fedling_pty_relay)
  target_compile_definitions(test_processes PRIVATE
    FEDLING_PROGRAM_PATH="$<TARGET_FILE:fedling_program>")
  if(FEDLING_EXAMPLES)
    target_compile_definitions(test_processes PRIVATE
      FEDLING_EXAMPLE_LEADER="$<TARGET_FILE:example_leader>"
      FEDLING_EXAMPLE_WORKER="$<TARGET_FILE:example_worker>")
    add_dependencies(test_processes example_leader example_worker)
  endif()
endif()
