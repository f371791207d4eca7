#include <fedling/nn/initialize.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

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

void draw_kernel(const Layer& layer, std::size_t columns, Random& random,
                 std::span<float> weights) noexcept {
    const std::size_t taps =
        is_convolution(layer.type) ? layer.window.height * layer.window.width : 1;
    const std::size_t fan_in = weights.size() / columns;
    const std::size_t fan_out = taps * columns;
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

/// Random rows, no more than there are columns, made orthonormal by Gram and Schmidt's method.
void draw_orthogonal(std::size_t columns, Random& random, std::span<float> weights) noexcept {
    const auto dot = [columns](const float* left, const float* right) {
        return std::inner_product(left, left + columns, right, 0.0F);
    };
    for (float& weight : weights) weight = truncated_normal(random);
    for (float* row = weights.data(); row != weights.data() + weights.size(); row += columns) {
        for (const float* earlier = weights.data(); earlier != row; earlier += columns) {
            const float shared = dot(row, earlier);
            for (std::size_t at = 0; at < columns; ++at) row[at] -= shared * earlier[at];
        }
        const float length = std::sqrt(dot(row, row));
        for (std::size_t at = 0; at < columns; ++at) row[at] /= length;
    }
}

/// `parameters` are the layer's, and start as zeros.
void initialize_layer(const Layer& layer, const LayerSizes& sizes, Random random,
                      std::span<float> parameters) noexcept {
    const std::span<float> weights = parameters.first(sizes.weights);
    const std::size_t units = layer.units;
    if (layer.type == LayerType::batch_norm) {
        std::ranges::fill(weights, 1.0F);
        std::ranges::fill(parameters.last(weights.size()), 1.0F);
    } else if (layer.type == LayerType::embedding) {
        for (float& weight : weights) weight = 0.05F * signed_uniform(random);
    } else if (layer.type == LayerType::lstm) {
        const std::size_t recurrent = 4 * units * units;
        draw_kernel(layer, 4 * units, random, weights.first(weights.size() - recurrent));
        draw_orthogonal(4 * units, random, weights.last(recurrent));
        // The forget gates start open.
        if (layer.bias) std::ranges::fill(parameters.subspan(weights.size() + units, units), 1.0F);
    } else {
        draw_kernel(layer, units, random, weights);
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
        initialize_layer(layer, sizes, Random(seed), parameters.first(sizes.parameters()));
        parameters = parameters.subspan(sizes.parameters());
    }
}

}  // namespace fedling
