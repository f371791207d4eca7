// Trains on its share of the digits for examples/leader, and then uses the model that all have
// made.
//
//     example_worker tcp://127.0.0.1:7070 examples/data/digits.csv 0/2

#include <cstdio>
#include <iostream>

#include <fedling/runtime/worker.hpp>
#include <fedling/transports/tcp.hpp>

int main(int argc, char** argv) try {
    using namespace fedling;
    if (argc != 4) throw InputError({.cause = "usage: example_worker URL DIGITS_CSV I/N"});

    // The rows could as well come from an Eigen matrix: see make_dataset.
    const Split digits = split_last(read_dataset({argv[2]}), 0.2);

    TransportRegistry transports;
    register_tcp(transports);

    const auto show_round = [](const WorkerReport& report) {
        std::printf("round %u: loss %.3f\n", report.round, report.train_loss);
    };
    const auto show_line = [](const std::string& line) { std::cerr << line << '\n'; };

    Worker worker(digits.train, transports,
                  {.connect = {argv[1]},
                   .shard = parse_shard(argv[3]),
                   .on_round = show_round,
                   .log = show_line});
    const Model model = worker.run();
    std::printf("held-out accuracy %.1f%%\n", 100 * *model.evaluate(digits.test).accuracy);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
