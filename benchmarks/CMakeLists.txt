find_package(benchmark REQUIRED)

fedling_add_executable(bench_training training.cpp)
target_link_libraries(bench_training PRIVATE fedling::fedling benchmark::benchmark)

fedling_add_executable(bench_inference inference.cpp)
target_link_libraries(bench_inference PRIVATE fedling::fedling benchmark::benchmark)

fedling_add_executable(bench_network network.cpp)
target_link_libraries(bench_network PRIVATE fedling::tcp benchmark::benchmark)

fedling_add_executable(bench_loading loading.cpp)
target_link_libraries(bench_loading PRIVATE fedling::fedling fmt::fmt benchmark::benchmark)

fedling_add_executable(bench_rounds rounds.cpp)
target_link_libraries(bench_rounds PRIVATE fedling::core benchmark::benchmark)

fedling_add_executable(bench_robustness robustness.cpp)
target_link_libraries(bench_robustness PRIVATE fedling::fedling)

fedling_add_executable(bench_fleet fleet.cpp)
target_link_libraries(bench_fleet PRIVATE fedling::tcp fmt::fmt)

fedling_add_executable(bench_swarm swarm.cpp)
target_link_libraries(bench_swarm PRIVATE fedling::fedling)

# Runs bench_<name> with these arguments, its smallest work, so that a crash does not go unnoticed.
function(fedling_add_smoke_test name)
  add_test(NAME Benchmark.${name} COMMAND bench_${name} ${ARGN})
  # Google Benchmark reports both of these with a status of 0.
  set_tests_properties(Benchmark.${name} PROPERTIES
    LABELS unit TIMEOUT 300 FAIL_REGULAR_EXPRESSION "Failed to match;ERROR OCCURRED")
endfunction()

set(once --benchmark_min_time=0)
fedling_add_smoke_test(training ${once} ${CMAKE_CURRENT_SOURCE_DIR}/workloads/feature-mlp.json)
fedling_add_smoke_test(inference ${once} ${PROJECT_SOURCE_DIR}/tests/model/fixtures/version1.safetensors)
fedling_add_smoke_test(network ${once} --benchmark_filter=workers:1/)
fedling_add_smoke_test(loading ${once} --benchmark_filter=pixels)
fedling_add_smoke_test(rounds ${once} --benchmark_filter=10618)
fedling_add_smoke_test(robustness ${PROJECT_SOURCE_DIR}/examples/jobs/digits_small.json
  10 federation.workers=10 federation.rounds=1)
fedling_add_smoke_test(fleet kmnist-cnn 2 2)
fedling_add_smoke_test(swarm 3)
