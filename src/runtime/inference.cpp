#include "runtime/inference.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include <fedling/support/arena.hpp>
#include <fedling/support/model_fault.hpp>

namespace fedling {

Inference::Inference(const ModelFile& model, const SampleSource& samples)
    : model_(model),
      samples_(samples),
      plan_(or_throw(plan_inference(model.model.architecture(), samples.size()))) {}

void Inference::for_each_block(Executor* executor, const Visit& visit) const {
    std::atomic<std::uint32_t> next = 0;
    const auto take_blocks = [&](const Arena& arena, Executor* helpers) {
        Predictor predictor(plan_, model_.parameters, arena.bytes(), helpers);
        for (std::uint32_t block = next++; block < blocks(); block = next++) {
            const std::uint32_t first = block * plan_.micro_batch;
            visit(block, predictor,
                  {samples_, first, std::min(plan_.micro_batch, samples_.size() - first)});
        }
    };
    // Threads that take whole blocks never wait for each other. Too few blocks would leave some of
    // them idle, and then they share each layer instead.
    if (executor == nullptr || blocks() < 4 * executor->threads()) {
        return take_blocks(Arena(plan_.arena_bytes), executor);
    }
    std::vector<Arena> arenas(executor->threads());
    for (Arena& arena : arenas) arena = Arena(plan_.arena_bytes);
    executor->for_each(arenas.size(), [&](std::size_t thread) {
        if (next < blocks()) take_blocks(arenas[thread], nullptr);
    });
}

}  // namespace fedling
