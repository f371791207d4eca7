#pragma once

#include <deque>
#include <future>

#include <fedling/data/arrays.hpp>
#include <fedling/runtime/worker.hpp>
#include <fedling/spec/random.hpp>
#include <fedling/transports/tcp.hpp>

/// A small job, its data and its workers, for tests of the hosted library.
namespace fedling::test {

inline constexpr const char* any_port = "tcp://127.0.0.1:0";

inline Job small_job(std::uint32_t workers = 2, std::uint32_t rounds = 4) {
    return {.model = {.input = {2},
                      .layers = {dense(8, Activation::relu), dense(3, Activation::softmax)}},
            .data = {.standardize = true},
            .training = {.learning_rate = 0.1F, .batch_size = 4},
            .federation = {.workers = workers, .rounds = rounds}};
}

/// Points around a centre for each of `classes`.
inline Dataset blobs(std::uint64_t seed, const std::vector<std::int64_t>& classes = {0, 1, 2}) {
    Random random(seed);
    std::vector<float> features;
    std::vector<std::int64_t> labels;
    for (std::size_t row = 0; row < 30 + seed % 7; ++row) {
        labels.push_back(classes[row % classes.size()]);
        features.push_back(100 + 10 * static_cast<float>(labels.back()) + 5 * random.uniform());
        features.push_back(static_cast<float>(labels.back() % 2) + random.uniform() / 2);
    }
    return make_dataset(labels.size(), features, labels);
}

inline TransportRegistry tcp() {
    TransportRegistry transports;
    register_tcp(transports);
    return transports;
}

/// Workers on threads of their own, which are stopped if the test leaves them running.
class Crew {
public:
    ~Crew() {
        for (Worker& worker : workers_) worker.stop();
    }

    std::future<Model>& add(const auto& leader, const auto& data, WorkerOptions options = {}) {
        options.connect = leader.listening();
        options.threads = 1;
        if (options.name.empty()) options.name = "worker-" + std::to_string(workers_.size());
        Worker& worker = workers_.emplace_back(data, tcp(), options);
        return results_.emplace_back(std::async(std::launch::async, [&] { return worker.run(); }));
    }

    [[nodiscard]] Worker& operator[](std::size_t index) { return workers_[index]; }

private:
    std::deque<Worker> workers_;
    std::deque<std::future<Model>> results_;
};

}  // namespace fedling::test
