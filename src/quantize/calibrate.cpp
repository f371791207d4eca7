#include <cmath>

#include "quantize/chain.hpp"
#include "quantize/tuning.hpp"

namespace fedling::fixed {
namespace {

constexpr std::uint32_t most_rows = 4096;
constexpr std::uint32_t batch_rows = 32;

/// Logits that are this far from deciding anything may saturate: e^-8 is 0.03%.
constexpr float settled_logit = 8;

/// Brings in the outputs of a block that would make no difference if they saturated, so that its
/// grid spends no steps on them.
void keep_what_matters(const Blocks& blocks, std::size_t block, int bits, std::span<float> values) {
    const bool is_last = block + 1 == blocks.list.size();
    const bool has_table = !is_last && blocks.list[block + 1].form.type == FEDLING_FIXED_TABLE;
    const Activation next = is_last     ? blocks.omitted
                            : has_table ? blocks.list[block + 1].layer.activation
                                        : Activation::linear;
    const auto confine = [](std::span<float> some, float least, float most) {
        for (float& value : some) value = std::clamp(value, least, most);
    };
    // Beyond this, a sigmoid is within half a step of 0 or 1.
    const float flat = is_last ? settled_logit : static_cast<float>(bits + 1) * std::log(2.0F);
    const std::uint32_t width = values_in(blocks.list[block].form.output);
    switch (next) {
        case Activation::linear: return;
        case Activation::relu: return confine(values, 0, INFINITY);
        case Activation::sigmoid: return confine(values, -flat, flat);
        case Activation::tanh: return confine(values, -flat / 2, flat / 2);
        case Activation::softmax:
            for (; !values.empty(); values = values.subspan(width)) {
                const std::span<float> row = values.first(width);
                confine(row,
                        std::ranges::max(row) -
                            std::max(settled_logit, 1.0F * static_cast<float>(bits)),
                        INFINITY);
            }
    }
}

/// That of the input, and then that of each block's output.
std::vector<Distribution> distributions_of(const Blocks& blocks, const SampleSource& samples,
                                           int bits) {
    const Loss loss = Loss::mean_squared_error;  // It suits any model, and none is computed.
    Chain chain(blocks, {.loss = loss, .batch_size = batch_rows});
    const Permutation order(samples.size(), 1);
    std::vector<Distribution> distributions(blocks.list.size() + 1);
    Batch batch;
    std::vector<float> seen;
    for (const auto show : {&Distribution::span, &Distribution::count}) {
        for (std::uint32_t first = 0; first < std::min(order.size(), most_rows);
             first += batch_rows) {
            batch.fill(samples, order, first, batch_rows, chain.scratch());
            std::span<const float> values = batch.features;
            (distributions[0].*show)(values);
            for (std::size_t block = 0; block < blocks.list.size(); ++block) {
                values = chain.forward(block, values);
                seen.assign(values.begin(), values.end());
                keep_what_matters(blocks, block, bits, seen);
                (distributions[block + 1].*show)(seen);
            }
        }
        if (std::ranges::all_of(distributions, &Distribution::is_finite)) continue;
        throw InputError({.cause = "the model overflows on the rows that it is calibrated on",
                          .fix = "check them for huge values"});
    }
    return distributions;
}

void choose_weight_grids(Block& block, const Grid& input, int bits) {
    // A channel whose weights are tiny beside its bias would otherwise need a vast accumulator.
    const double largest_bias = std::ldexp(input.scale, 2 * bits + 7);
    const auto biases = std::span(block.parameters).subspan(block.weight_count());
    for (std::size_t channel = 0; channel < biases.size(); ++channel) {
        block.weight_grids.push_back(
            weight_grid(block.weights_of(channel), bits, std::abs(biases[channel]) / largest_bias));
    }
}

}  // namespace

void calibrate(Blocks& blocks, const SampleSource& samples, int bits) {
    const std::vector<Distribution> distributions = distributions_of(blocks, samples, bits);
    // A max pool keeps its input's grid, and the values that it drops need no place on that.
    Grid grid;
    for (std::size_t index = distributions.size(); index-- > 0;) {
        const bool is_pooled =
            index < blocks.list.size() && blocks.list[index].form.type == FEDLING_FIXED_MAX_POOL;
        if (!is_pooled) grid = distributions[index].best_grid(bits);
        (index == 0 ? blocks.input : blocks.list[index - 1].output) = grid;
    }
    for (std::size_t index = 0; index < blocks.list.size(); ++index) {
        choose_weight_grids(blocks.list[index], blocks.input_of(index), bits);
    }
}

}  // namespace fedling::fixed
