#pragma once

#include <optional>
#include <span>
#include <vector>

#include <fedling/nn/samples.hpp>
#include <fedling/nn/stage.hpp>
#include <fedling/spec/random.hpp>

#include "quantize/blocks.hpp"

namespace fedling::fixed {

/// Some rows, side by side.
struct Batch {
    std::vector<float> features;
    std::vector<std::uint32_t> labels;
    std::vector<float> targets;

    /// Takes the rows of `order` from `first` on: `count` of them, or as many as there are.
    void fill(const SampleSource& samples, const Permutation& order, std::uint32_t first,
              std::uint32_t count, std::span<float> scratch);
};

/// The blocks on the float engine, one `Stage` each, so that the values between them can be seen
/// and changed. The stages train copies of the blocks' parameters.
class Chain {
public:
    /// Borrows the blocks. Throws InputError for bad settings.
    Chain(const Blocks& blocks, const TrainingSettings& settings);

    /// Room for a sample source to read one row in.
    [[nodiscard]] std::span<float> scratch() noexcept { return scratch_; }
    void begin_epoch(float learning_rate);

    /// `inputs` stay borrowed until `backward`.
    [[nodiscard]] std::span<const float> forward(std::size_t block, std::span<const float> inputs);
    /// The gradient of the loss at the last block's `outputs`, or nothing if the loss is not
    /// finite.
    [[nodiscard]] std::optional<std::span<float>> judge(std::span<const float> outputs,
                                                        const Batch& batch);
    /// Updates the block's parameters, and returns the gradient at its inputs.
    std::span<float> backward(std::size_t block, std::span<const float> gradient);
    [[nodiscard]] double loss() const { return links_.back().stage->score().loss(); }

    [[nodiscard]] std::span<const float> outputs(std::size_t block) const {
        return links_[block].outputs;
    }
    [[nodiscard]] std::span<const float> parameters(std::size_t block) const {
        return links_[block].parameters;
    }
    void set_parameters(std::size_t block, std::span<const float> parameters);

private:
    /// A scale has no stage. It stays as it is, since a batch norm would learn from each batch.
    struct Link {
        std::vector<float> parameters;
        std::vector<std::byte> arena;
        std::optional<Stage> stage;
        std::vector<float> outputs;
        std::vector<float> gradient;
    };

    const Blocks& blocks_;
    std::vector<Layer> layers_;
    std::vector<Link> links_;  // One for each block, and the last for the loss.
    std::vector<float> scratch_;
};

}  // namespace fedling::fixed
