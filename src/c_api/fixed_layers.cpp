#include "c_api/fixed_layers.hpp"

#include <bit>
#include <type_traits>

namespace fedling::fixed {
namespace {

/// The taps of a window, along one axis, that fall inside the input.
struct Taps {
    std::uint32_t first;   ///< In the window.
    std::uint32_t source;  ///< Where that one is in the input.
    std::uint32_t count;

    Taps(const fedling_fixed_layer& layer, int axis, std::uint32_t position) noexcept {
        const std::uint32_t start = position * layer.stride[axis];
        first = layer.padding[axis] - std::min(layer.padding[axis], start);
        source = start + first - layer.padding[axis];
        count = std::min(layer.window[axis] - first, layer.input[axis] - source);
    }
};

template <typename Value>
class LayerRun {
public:
    LayerRun(const fedling_fixed_layer& layer, int bits) noexcept
        : layer_(layer), range_(bits), weights_(static_cast<const Value*>(layer.weights)) {}

    void operator()(const Value* input, Value* output) const noexcept {
        for (std::uint32_t row = 0; row < layer_.output[0]; ++row) {
            const Taps rows(layer_, 0, row);
            for (std::uint32_t column = 0; column < layer_.output[1]; ++column) {
                const Taps columns(layer_, 1, column);
                const std::uint32_t corner = rows.source * layer_.input[1] + columns.source;
                const Patch patch{input + corner * layer_.input[2], rows, columns};
                for (std::uint32_t channel = 0; channel < layer_.output[2]; ++channel) {
                    *output++ = value_of(patch, channel);
                }
            }
        }
    }

private:
    using Sum = std::conditional_t<sizeof(Value) == 1, std::int32_t, std::int64_t>;

    struct Patch {
        const Value* corner;
        Taps rows;
        Taps columns;
    };

    [[nodiscard]] Value value_of(const Patch& patch, std::uint32_t channel) const noexcept {
        switch (layer_.type) {
            case FEDLING_FIXED_MAX_POOL: return largest(patch, channel);
            case FEDLING_FIXED_AVERAGE_POOL:
                return rescaled(window_sum(patch, channel), layer_.channels[0]);
            case FEDLING_FIXED_TABLE: return weights_[patch.corner[channel] - range_.lowest];
            case FEDLING_FIXED_SCALE:
                return rescaled(product(patch.corner[channel], weights_[channel]),
                                layer_.channels[channel]);
            default: return rescaled(weighted_sum(patch, channel), layer_.channels[channel]);
        }
    }

    /// At most (2^16 - 1) * 2^15, so 32 bits hold it.
    [[nodiscard]] std::int32_t product(Value input, Value weight) const noexcept {
        return (input - layer_.input_zero) * weight;
    }

    [[nodiscard]] Sum weighted_sum(const Patch& patch, std::uint32_t filter) const noexcept {
        const std::uint32_t depth = layer_.input[2];
        const std::uint32_t tap =
            (filter * layer_.window[0] + patch.rows.first) * layer_.window[1] + patch.columns.first;
        const std::uint32_t run = patch.columns.count * depth;
        Sum sum = 0;
        for (std::uint32_t row = 0; row < patch.rows.count; ++row) {
            const Value* const inputs = patch.corner + row * layer_.input[1] * depth;
            const Value* const weights = weights_ + (tap + row * layer_.window[1]) * depth;
            for (std::uint32_t index = 0; index < run; ++index) {
                sum += product(inputs[index], weights[index]);
            }
        }
        return sum;
    }

    void visit(const Patch& patch, std::uint32_t channel, const auto& take) const noexcept {
        for (std::uint32_t row = 0; row < patch.rows.count; ++row) {
            for (std::uint32_t column = 0; column < patch.columns.count; ++column) {
                take(patch.corner[(row * layer_.input[1] + column) * layer_.input[2] + channel]);
            }
        }
    }

    [[nodiscard]] Value largest(const Patch& patch, std::uint32_t channel) const noexcept {
        auto most = static_cast<Value>(layer_.lowest);
        visit(patch, channel, [&most](Value value) { most = std::max(most, value); });
        return most;
    }

    /// Padding does not count towards an average, so a window that has some is made up to size.
    [[nodiscard]] Sum window_sum(const Patch& patch, std::uint32_t channel) const noexcept {
        Sum sum = 0;
        visit(patch, channel, [&](Value value) { sum += value - layer_.input_zero; });
        const std::int64_t present = std::int64_t{patch.rows.count} * patch.columns.count;
        const std::int64_t whole = std::int64_t{layer_.window[0]} * layer_.window[1];
        return present == whole ? sum : static_cast<Sum>(sum * whole / present);
    }

    [[nodiscard]] Value rescaled(Sum sum, const fedling_fixed_channel& channel) const noexcept {
        const std::int64_t doubled =
            ((channel.bias + sum) * channel.multiplier) >> (channel.shift - 1);
        const std::int64_t value = ((doubled + 1) >> 1) + layer_.output_zero;
        return static_cast<Value>(std::clamp<std::int64_t>(value, layer_.lowest, range_.highest));
    }

    const fedling_fixed_layer& layer_;
    Range range_;
    const Value* weights_;
};

}  // namespace

std::uint32_t term_count(const fedling_fixed_layer& layer) noexcept {
    const bool mixes = layer.type == FEDLING_FIXED_CONV || layer.type == FEDLING_FIXED_DENSE;
    return layer.window[0] * layer.window[1] * (mixes ? layer.input[2] : 1);
}

std::uint32_t weight_count(const fedling_fixed_layer& layer, int bits) noexcept {
    if (layer.type == FEDLING_FIXED_TABLE) return 1U << bits;
    return layer.type <= FEDLING_FIXED_SCALE ? term_count(layer) * layer.output[2] : 0;
}

std::uint32_t channel_count(const fedling_fixed_layer& layer) noexcept {
    if (layer.type == FEDLING_FIXED_AVERAGE_POOL) return 1;
    return layer.type <= FEDLING_FIXED_SCALE ? layer.output[2] : 0;
}

std::int32_t weight_at(const fedling_fixed_layer& layer, int bits, std::uint32_t index) noexcept {
    return is_narrow(bits) ? static_cast<const std::int8_t*>(layer.weights)[index]
                           : static_cast<const std::int16_t*>(layer.weights)[index];
}

int proven_sum_bits(const fedling_fixed_layer& layer, int bits) noexcept {
    // The inputs' range includes their zero, so each term's range includes 0. Any partial sum
    // therefore lies between the sum of the terms' least values and that of their greatest.
    const Range range(bits);
    const std::int64_t below = range.lowest - layer.input_zero;
    const std::int64_t above = range.highest - layer.input_zero;
    const std::uint32_t terms = term_count(layer);
    const bool has_weights = layer.type != FEDLING_FIXED_AVERAGE_POOL;
    std::int64_t magnitude = 0;
    for (std::uint32_t channel = 0; channel < channel_count(layer); ++channel) {
        std::int64_t least = std::min<std::int64_t>(layer.channels[channel].bias, 0);
        std::int64_t greatest = std::max<std::int64_t>(layer.channels[channel].bias, 0);
        for (std::uint32_t term = 0; term < terms; ++term) {
            const std::int32_t weight =
                has_weights ? weight_at(layer, bits, channel * terms + term) : 1;
            least += std::min(weight * below, weight * above);
            greatest += std::max(weight * below, weight * above);
        }
        magnitude = std::max({magnitude, greatest, -least - 1});
    }
    return std::max(bits, 65 - std::countl_zero(static_cast<std::uint64_t>(magnitude)));
}

std::int16_t input_of(const fedling_fixed_input& input, Range range, std::int32_t mantissa,
                      int exponent) noexcept {
    constexpr std::int64_t beyond_any_offset = 2 * largest_input_offset;
    std::int64_t product = std::int64_t{mantissa} * input.multiplier;
    const int shift = std::clamp(exponent + input.exponent, -most_shift, most_shift);
    if (shift <= 0) {
        product >>= -shift;
    } else {
        const std::int64_t most = beyond_any_offset >> shift;
        product = std::clamp(product, -most, most) * (std::int64_t{1} << shift);
    }
    return range.saturate((product + input.offset) >> input_fraction_bits);
}

std::optional<std::int16_t> input_of(const fedling_fixed_model& model, std::uint32_t index,
                                     float raw) noexcept {
    const fedling_fixed_input& input = model.inputs[model.input_count == 1 ? 0 : index];
    const auto pattern = std::bit_cast<std::int32_t>(raw);
    const std::int32_t exponent = (pattern >> 23) & 0xFF;
    const std::int32_t fraction = pattern & 0x7FFFFF;
    if (exponent == 0xFF) {
        if (fraction != 0 && model.fills_missing) return input.missing;
        return std::nullopt;
    }
    const std::int32_t mantissa = exponent == 0 ? fraction * 2 : fraction | 0x800000;
    return input_of(input, Range(model.bits), pattern < 0 ? -mantissa : mantissa, exponent - 150);
}

void run_layer(const fedling_fixed_layer& layer, int bits, const std::int8_t* input,
               std::int8_t* output) noexcept {
    LayerRun<std::int8_t>(layer, bits)(input, output);
}

void run_layer(const fedling_fixed_layer& layer, int bits, const std::int16_t* input,
               std::int16_t* output) noexcept {
    LayerRun<std::int16_t>(layer, bits)(input, output);
}

}  // namespace fedling::fixed
