// Leads two workers that learn to read handwritten digits. It never sees their rows.
//
//     example_leader tcp://127.0.0.1:7070 digits.safetensors

#include <cstdio>
#include <iostream>

#include <fedling/runtime/leader.hpp>
#include <fedling/transports/tcp.hpp>

int main(int argc, char** argv) try {
    using namespace fedling;
    if (argc != 3) throw InputError({.cause = "usage: example_leader URL MODEL_FILE"});

    const Job job{
        .model = {.input = {8, 8, 1},
                  .layers = {conv2d(8, 3, Activation::relu), max_pool2d(2), flatten(),
                             dense(10, Activation::softmax)}},
        .data = {.target = {"digit"}, .divide_by = 16},
        .training = {.optimizer = Optimizer::adam, .learning_rate = 0.01F},
        .federation = {.workers = 2, .rounds = 10, .local_epochs = 2},
    };

    TransportRegistry transports;
    register_tcp(transports);

    const auto show_round = [](const RoundReport& report) {
        std::printf("round %u: accuracy %.1f%%\n", report.round, 100 * *report.train_accuracy);
    };
    const auto show_line = [](const std::string& line) { std::cerr << line << '\n'; };

    Leader leader(job, transports, {.listen = {argv[1]}, .on_round = show_round, .log = show_line});
    leader.run().model.save(argv[2]);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
