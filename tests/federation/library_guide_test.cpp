// The code of docs/library.md, compiled and run.

#include <algorithm>
#include <future>
#include <iostream>

#include <gtest/gtest.h>

#include <fedling/fedling.hpp>

#include "helpers/temp_dir.hpp"

namespace fedling::test {
namespace {

// clang-format off
class Median final : public Strategy {
public:
    void begin_round(std::span<const Candidate>, std::span<const float> model) noexcept override {
        values_.assign(model.size(), {});
    }
    void fold(const WorkerUpdate& update, std::span<float>) noexcept override {
        for (std::size_t i = 0; i < values_.size(); ++i) values_[i].push_back(update.weights[i]);
    }
    void finish_round(std::span<float> model) noexcept override {
        for (std::size_t i = 0; i < model.size(); ++i) {
            std::sort(values_[i].begin(), values_[i].end());
            model[i] = values_[i][values_[i].size() / 2];
        }
    }

private:
    std::vector<std::vector<float>> values_;
};

TEST(LibraryGuide, Runs) {
    const TempDir directory;
    const std::string out = directory / "run";

    const Job job{
        .model = {.input = {2},
                  .layers = {dense(16, Activation::relu), dense(2, Activation::softmax)}},
        .data = {.standardize = true},
        .training = {.optimizer = Optimizer::adam, .learning_rate = 0.02F},
        .federation = {.workers = 3, .rounds = 10, .local_epochs = 2},
    };

    const Eigen::MatrixXf points = Eigen::MatrixXf::Random(900, 2);
    const Eigen::VectorXi inside = (points.rowwise().norm().array() < 0.8F).cast<int>();
    const Split data = split_last(make_dataset(points, inside), 0.2);

    const TrainResult alone = train(job, data);
    const RowMatrix odds = predict(alone.model, Eigen::RowVector2f(0.1F, -0.2F));
    EXPECT_GT(odds(0, 1), 0.9F);

    const std::vector<Dataset> shards = partition(job, data.train);
    const auto show = [](const RoundReport& report) {
        std::cout << "round " << report.round << ": " << *report.test->accuracy << '\n';
    };
    const TrainResult simulated = simulate(job, shards, data.test, {.on_round = show});
    EXPECT_GT(*simulated.test->accuracy, 0.9);

    TransportRegistry transports;
    register_tcp(transports);
    const Key fleet = Key::new_fleet();

    Leader leader(job, transports,
                  {.listen = {"tcp://127.0.0.1:0"}, .key = fleet, .test = data.test, .out = out});

    std::vector<std::future<Model>> workers(shards.size());
    for (std::size_t index = 0; index < shards.size(); ++index) {
        const WorkerOptions options{.connect = leader.listening(),
                                    .key = fleet.for_worker("worker-" + std::to_string(index))};
        workers[index] = std::async(std::launch::async, [&, index, options] {
            return Worker(shards[index], transports, options).run();
        });
    }
    const TrainResult federated = leader.run();
    EXPECT_EQ(federated.model.contents(), simulated.model.contents());

    Median median;
    const TrainResult robust = simulate(job, shards, data.test, {.strategy = &median});
    EXPECT_GT(*robust.test->accuracy, 0.9);
}
// clang-format on

std::string without_spaces(std::string text) {
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
    return text;
}

TEST(LibraryGuide, ShowsOnlyCodeFromThisFile) {
    const auto read = [](const std::string& path) {
        return without_spaces(read_file(FEDLING_SOURCE_DIR + path, 1 << 20));
    };
    const std::string guide = read("/docs/library.md");
    const std::string source = read("/tests/federation/library_guide_test.cpp");
    const std::string opening = "```cpp";
    std::size_t start = guide.find(opening);
    ASSERT_NE(start, std::string::npos);
    for (; start != std::string::npos; start = guide.find(opening, start)) {
        start += opening.size();
        const std::string block = guide.substr(start, guide.find("```", start) - start);
        EXPECT_NE(source.find(block), std::string::npos) << block;
    }
}

}  // namespace
}  // namespace fedling::test
