#include <fedling/nn/predictor.hpp>

#include <algorithm>

#include "nn/network.hpp"

namespace fedling {
namespace {

/// Calls `body(network, first, count)` for each micro-batch of `rows` rows.
template <typename Body>
void for_each_micro_batch(const Plan& plan, MutableBytes arena, Executor* executor,
                          std::size_t rows, const Body& body) noexcept {
    [[maybe_unused]] const FlushDenormals flush;
    engine::Network network(plan, arena, executor);
    for (std::size_t first = 0; first < rows; first += plan.micro_batch) {
        const auto count =
            static_cast<std::uint32_t>(std::min<std::size_t>(plan.micro_batch, rows - first));
        network.begin(count);
        body(network, first, count);
    }
}

}  // namespace

Predictor::Predictor(const Plan& plan, std::span<const float> parameters, MutableBytes arena,
                     Executor* executor) noexcept
    : plan_(plan), parameters_(parameters), arena_(arena), executor_(executor) {
    FEDLING_ASSERT(!plan.trains && parameters.size() == plan.parameters);
    engine::Network::prepare(plan, arena);
}

void Predictor::predict(std::span<const float> features, std::span<float> outputs) noexcept {
    const std::size_t rows = outputs.size() / plan_.outputs;
    FEDLING_ASSERT(outputs.size() == rows * plan_.outputs &&
                   features.size() == rows * plan_.inputs);
    for_each_micro_batch(plan_, arena_, executor_, rows,
                         [&](engine::Network& network, std::size_t first, std::uint32_t /*count*/) {
                             network.borrow_features(&features[first * plan_.inputs]);
                             network.forward(parameters_.data());
                             network.copy_outputs(&outputs[first * plan_.outputs]);
                         });
}

void Predictor::predict(const SampleSource& samples, std::uint32_t first_row,
                        std::span<float> outputs) noexcept {
    const std::size_t rows = outputs.size() / plan_.outputs;
    FEDLING_ASSERT(first_row + rows <= samples.size());
    for_each_micro_batch(plan_, arena_, executor_, rows,
                         [&](engine::Network& network, std::size_t first, std::uint32_t count) {
                             for (std::uint32_t slot = 0; slot < count; ++slot) {
                                 network.load_features(
                                     slot, samples,
                                     static_cast<std::uint32_t>(first_row + first + slot));
                             }
                             network.forward(parameters_.data());
                             network.copy_outputs(&outputs[first * plan_.outputs]);
                         });
}

Score Predictor::evaluate(const SampleSource& samples, Loss loss) noexcept {
    FEDLING_ASSERT(!check(loss, plan_.architecture));
    Score score;
    for_each_micro_batch(plan_, arena_, executor_, samples.size(),
                         [&](engine::Network& network, std::size_t first, std::uint32_t count) {
                             for (std::uint32_t slot = 0; slot < count; ++slot) {
                                 const auto row = static_cast<std::uint32_t>(first + slot);
                                 network.load_targets(slot,
                                                      network.load_features(slot, samples, row));
                             }
                             network.forward(parameters_.data());
                             network.judge(loss, 0, score);
                         });
    return score;
}

}  // namespace fedling
