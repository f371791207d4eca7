option(FEDLING_FUZZ "Link the fuzzers with libFuzzer; see the fuzz preset" OFF)

add_custom_target(fuzzers)

# Adds the program fuzz_<name>, whose sources define LLVMFuzzerTestOneInput and whose first inputs
# are the files in seeds/<name>. In an ordinary build it is a test that replays those files.
function(fedling_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  set(target fuzz_${name})
  fedling_add_executable(${target} ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  add_dependencies(fuzzers ${target})
  if(FEDLING_FUZZ)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    target_compile_options(${target} PRIVATE -O0)
    target_link_libraries(${target} PRIVATE fuzzer_replay)
    add_test(NAME ${target} COMMAND ${target} ${PROJECT_SOURCE_DIR}/tests/fuzz/seeds/${name})
    set_tests_properties(${target} PROPERTIES LABELS unit TIMEOUT 300)
  endif()
endfunction()

add_library(fuzzer_replay OBJECT replay.cpp)
fedling_configure(fuzzer_replay)

fedling_add_fuzzer(link SOURCES link.cpp LIBRARIES fedling::core)
fedling_add_fuzzer(codec SOURCES codec.cpp LIBRARIES fedling::core)
fedling_add_fuzzer(urls_and_keys SOURCES urls_and_keys.cpp LIBRARIES fedling::fedling)
# One reader takes every format, but text and arrays fuzz better from seeds of their own.
fedling_add_fuzzer(csv SOURCES data_file.cpp LIBRARIES fedling::fedling)
fedling_add_fuzzer(arrays SOURCES data_file.cpp LIBRARIES fedling::fedling)
fedling_add_fuzzer(job SOURCES job.cpp LIBRARIES fedling::fedling)
fedling_add_fuzzer(model_file SOURCES model_file.cpp LIBRARIES fedling::fedling)
fedling_add_fuzzer(leader_input SOURCES leader_input.cpp LIBRARIES federation_rig)
fedling_add_fuzzer(worker_input SOURCES worker_input.cpp LIBRARIES federation_rig)
fedling_add_fuzzer(checkpoint SOURCES checkpoint.cpp LIBRARIES fedling::fedling)
fedling_add_fuzzer(swarm SOURCES swarm.cpp LIBRARIES fedling::fedling)
