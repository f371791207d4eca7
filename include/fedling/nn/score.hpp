#pragma once

#include <cstdint>
#include <span>

namespace fedling {

/// How a model did on some samples.
struct Score {
    std::uint32_t samples = 0;
    std::uint32_t correct = 0;  ///< Samples with a label that the model gave as its class.
    double loss_sum = 0;

    [[nodiscard]] double loss() const noexcept { return loss_sum / samples; }
    [[nodiscard]] double accuracy() const noexcept {
        return static_cast<double>(correct) / samples;
    }
};

/// The class that one sample's outputs stand for: the first of the largest or, where there is only
/// one output, whether it exceeds a half.
[[nodiscard]] std::uint32_t predicted_class(const float* outputs, std::uint32_t count,
                                            std::size_t step) noexcept;

[[nodiscard]] inline std::uint32_t predicted_class(std::span<const float> outputs) noexcept {
    return predicted_class(outputs.data(), static_cast<std::uint32_t>(outputs.size()), 1);
}

}  // namespace fedling
