find_package(benchmark REQUIRED)

fedling_add_executable(bench_training training.cpp)
target_link_libraries(bench_training PRIVATE fedling::fedling benchmark::benchmark)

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
