#include <fedling/nn/initialize.hpp>

#include <algorithm>
#include <cmath>

#include <fedling/spec/random.hpp>

namespace fedling {
namespace {

float signed_uniform(Random& random) noexcept {
    return 2 * random.uniform() - 1;
}

/// True with probability exp(-x), for x in [0, 1]. Von Neumann's method needs only comparisons,
/// so it does not inherit the differences between platforms' `exp`.
bool with_exponential_odds(Random& random, float x) noexcept {
    for (bool even = true;; even = !even) {
        const float next = random.uniform();
        if (next >= x) return even;
        x = next;
    }
}

/// A standard normal value within two deviations of zero.
float truncated_normal(Random& random) noexcept {
    while (true) {
        const float half = signed_uniform(random);
        // The density at 2 * half is exp(-half^2) squared.
        if (!with_exponential_odds(random, half * half)) continue;
        if (with_exponential_odds(random, half * half)) return 2 * half;
    }
}

void draw_weights(const Layer& layer, Random random, std::span<float> weights) noexcept {
    const bool slides = layer.type == LayerType::conv2d;
    const std::uint32_t taps = slides ? layer.window.height * layer.window.width : 1;
    const std::size_t fan_in = weights.size() / layer.units;
    const std::size_t fan_out = std::size_t{taps} * layer.units;
    const Initializer kind = layer.initializer;
    const bool glorot = kind == Initializer::glorot_uniform || kind == Initializer::glorot_normal;
    const float variance = 2 / static_cast<float>(glorot ? fan_in + fan_out : fan_in);

    if (kind == Initializer::glorot_uniform || kind == Initializer::he_uniform) {
        const float bound = std::sqrt(3 * variance);
        for (float& weight : weights) weight = bound * signed_uniform(random);
    } else {
        constexpr float truncated_deviation = 0.87962566F;
        const float scale = std::sqrt(variance) / truncated_deviation;
        for (float& weight : weights) weight = scale * truncated_normal(random);
    }
}

}  // namespace

void initialize_parameters(const Architecture& architecture, std::uint64_t seed,
                           std::span<float> parameters) noexcept {
    FEDLING_ASSERT(parameters.size() == measure(architecture)->parameters);
    std::fill(parameters.begin(), parameters.end(), 0.0F);
    seed = derive_seed(seed, "weights");
    Shape shape = architecture.input;
    for (const Layer& layer : architecture.layers) {
        const LayerSizes sizes = *measure(layer, shape);
        shape = sizes.output;
        if (sizes.weights == 0) continue;
        seed = derive_seed(seed, 1);
        draw_weights(layer, Random(seed), parameters.first(sizes.weights));
        parameters = parameters.subspan(sizes.weights + sizes.biases);
    }
}

}  // namespace fedling
