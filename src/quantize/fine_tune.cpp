// The forward pass sees only values on their grids. The backward pass takes each rounding for no
// change at all, a straight-through estimator, and its small steps add up in the blocks' floats.

#include <cmath>

#include <fmt/core.h>

#include "quantize/chain.hpp"
#include "quantize/tuning.hpp"

namespace fedling::fixed {
namespace {

class FineTuning {
public:
    FineTuning(Blocks& blocks, const TrainingSettings& settings)
        : blocks_(blocks),
          chain_(blocks, settings),
          batch_size_(settings.batch_size),
          rounded_(blocks.list.size()),
          activations_(blocks.list.size() + 1) {}

    /// Returns the mean loss, or nothing if training has diverged.
    std::optional<double> train_epoch(const SampleSource& samples, std::uint32_t epoch,
                                      float rate) {
        chain_.begin_epoch(rate);
        const Permutation order(samples.size(), derive_seed(epoch, "fixed point"));
        for (std::uint32_t first = 0; first < order.size(); first += batch_size_) {
            batch_.fill(samples, order, first, batch_size_, chain_.scratch());
            const auto gradient = chain_.judge(forward(), batch_);
            if (!gradient || !backward(*gradient)) return std::nullopt;
        }
        return chain_.loss();
    }

private:
    std::span<const float> forward() {
        round_activations(batch_.features, blocks_.input, activations_[0]);
        for (std::size_t index = 0; index < blocks_.list.size(); ++index) {
            round_parameters(index);
            round_activations(chain_.forward(index, activations_[index]),
                              blocks_.list[index].output, activations_[index + 1]);
        }
        return activations_.back();
    }

    /// Returns whether the parameters are still finite.
    bool backward(std::span<float> gradient) {
        bool is_finite = true;
        for (std::size_t index = blocks_.list.size(); index-- > 0;) {
            Block& block = blocks_.list[index];
            const std::span<const float> outputs = chain_.outputs(index);
            const auto [least, most] = block.output.reach();
            for (std::size_t place = 0; place < gradient.size(); ++place) {
                if (outputs[place] < least || outputs[place] > most) gradient[place] = 0;
            }
            gradient = chain_.backward(index, gradient);
            is_finite = take_step(block, rounded_[index], chain_.parameters(index)) && is_finite;
        }
        return is_finite;
    }

    static void round_activations(std::span<const float> values, const Grid& grid,
                                  std::vector<float>& rounded) {
        rounded.resize(values.size());
        std::ranges::transform(values, rounded.begin(),
                               [grid](float value) { return grid.nearest(value); });
    }

    void round_parameters(std::size_t index) {
        const Block& block = blocks_.list[index];
        std::vector<float>& rounded = rounded_[index];
        rounded = block.parameters;
        std::size_t place = 0;
        while (place < block.weight_count()) {
            for (const Grid& grid : block.weight_grids) {
                rounded[place] = grid.nearest(rounded[place]);
                ++place;
            }
        }
        for (const Grid& grid : block.weight_grids) {
            const double step = blocks_.input_of(index).scale * grid.scale;
            rounded[place] = static_cast<float>(std::round(rounded[place] / step) * step);
            ++place;
        }
        chain_.set_parameters(index, rounded);
    }

    static bool take_step(Block& block, std::span<const float> before,
                          std::span<const float> after) {
        bool is_finite = true;
        for (std::size_t place = 0; place < after.size(); ++place) {
            block.parameters[place] += after[place] - before[place];
            is_finite = is_finite && std::isfinite(block.parameters[place]);
        }
        // A weight far beyond its grid could not come back in time.
        for (std::size_t place = 0; place < block.weight_count();) {
            for (const Grid& grid : block.weight_grids) {
                const auto [least, most] = grid.reach();
                block.parameters[place] = std::clamp(block.parameters[place], least, most);
                ++place;
            }
        }
        return is_finite;
    }

    Blocks& blocks_;
    Chain chain_;
    std::uint32_t batch_size_;
    Batch batch_;
    std::vector<std::vector<float>> rounded_;      // The parameters of each block.
    std::vector<std::vector<float>> activations_;  // The input, and each block's outputs.
};

}  // namespace

void fine_tune(Blocks& blocks, const SampleSource& samples, Loss loss,
               const QuantizeOptions& options) {
    const JobTraining& training = options.fine_tuning;
    if (training.early_stopping.patience > 0) {
        throw InputError({.place = "training.early_stopping",
                          .cause = "does not apply to fine-tuning in fixed point",
                          .fix = "leave it out"});
    }
    TrainingSettings settings = training.settings();
    settings.loss = loss;
    FineTuning tuning(blocks, settings);
    for (std::uint32_t epoch = 1; epoch <= training.epochs; ++epoch) {
        const float rate =
            settings.learning_rate * training.schedule.share_at(epoch, training.epochs);
        const std::optional<double> mean_loss = tuning.train_epoch(samples, epoch, rate);
        if (!mean_loss) {
            throw RunError({.place = fmt::format("epoch {}", epoch),
                            .cause = "fine-tuning diverged: the loss became NaN or infinite",
                            .fix = fmt::format("lower training.learning_rate from {}",
                                               settings.learning_rate)});
        }
        if (options.on_epoch) options.on_epoch(epoch, *mean_loss);
    }
}

}  // namespace fedling::fixed
