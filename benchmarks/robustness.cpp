// Test accuracy of each strategy when two workers send their changes reversed and SCALE times as
// large, over the last ten rounds of seeds 1 to 3.
//
//     bench_robustness JOB SCALE [KEY=VALUE]...

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include <fedling/lab/simulate.hpp>
#include <fedling/runtime/job_strategy.hpp>

namespace {

using namespace fedling;

/// Spoils two workers' updates on their way to a strategy.
class Attack final : public Strategy {
public:
    Attack(Strategy& victim, float scale) : victim_(victim), scale_(scale) {}

    void begin_round(std::span<const Candidate> chosen,
                     std::span<const float> model) noexcept override {
        victim_.begin_round(chosen, model);
    }
    void fold(const WorkerUpdate& update, std::span<float> model) noexcept override {
        std::vector<float> weights(update.weights.begin(), update.weights.end());
        if (update.name == "worker-0" || update.name == "worker-1") {
            for (std::size_t index = 0; index < weights.size(); ++index) {
                weights[index] = model[index] - scale_ * (weights[index] - model[index]);
            }
        }
        victim_.fold({update.name, update.examples, update.loss, weights}, model);
    }
    void finish_round(std::span<float> model) noexcept override { victim_.finish_round(model); }

private:
    Strategy& victim_;
    float scale_;
};

/// A scale of -1 is no attack.
double accuracy(Job job, float scale) {
    constexpr std::uint64_t seeds = 3;
    double sum = 0;
    int count = 0;
    const auto add = [&](const RoundReport& report) {
        if (report.round + 10 <= report.rounds) return;
        sum += report.test.value().accuracy.value();
        ++count;
    };
    for (job.seed = 1; job.seed <= seeds; ++job.seed) {
        JobStrategy strategy(job);
        Attack attack(strategy.get(), scale);
        simulate(job, {.strategy = &attack, .on_round = add});
    }
    return 100 * sum / count;
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc < 3) throw InputError({.cause = "usage: bench_robustness JOB SCALE [KEY=VALUE]..."});
    const float scale = std::stof(argv[2]);
    const auto job_with = [&](const std::string& strategy) {
        std::vector<std::string> overrides(argv + 3, argv + argc);
        overrides.push_back("federation.strategy=" + strategy);
        return load_job(argv[1], overrides);
    };
    std::printf("fedavg, no attack: %.2f%%\n", accuracy(job_with("fedavg"), -1));
    for (const char* strategy : {"median", "trimmed_mean", "norm_clipping", "fedavg"}) {
        std::printf("%s, attacked: %.2f%%\n", strategy, accuracy(job_with(strategy), scale));
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
