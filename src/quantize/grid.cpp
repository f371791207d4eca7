#include "quantize/grid.hpp"

#include <cmath>

namespace fedling::fixed {
namespace {

/// The share of a span, up to all of it, for which `error` is least.
double best_share(int candidates, const auto& error) {
    double best = 1;
    double least = error(best);
    for (int candidate = candidates - 1; candidate > 0; --candidate) {
        const double share = 1.0 * candidate / candidates;
        const double found = error(share);
        if (found < least) best = share;
        least = std::min(least, found);
    }
    return best;
}

double step_count(int bits) {
    return (1 << bits) - 1;
}

}  // namespace

void Distribution::span(std::span<const float> values) noexcept {
    for (const float value : values) {
        is_finite_ = is_finite_ && std::isfinite(value);
        lowest_ = std::min(lowest_, value);
        highest_ = std::max(highest_, value);
    }
}

void Distribution::count(std::span<const float> values) noexcept {
    if (highest_ == lowest_) return;
    const double last_bin = static_cast<double>(counts_.size() - 1);
    const double bins_in_one = last_bin / (static_cast<double>(highest_) - lowest_);
    for (const float value : values) {
        const double bin = (static_cast<double>(value) - lowest_) * bins_in_one;
        // Every grid has 0 exactly, so it adds no error.
        counts_[static_cast<std::size_t>(std::lround(bin))] += value == 0 ? 0 : 1;
    }
}

double Distribution::error_of(double low, double high, int bits) const noexcept {
    const double step = (high - low) / step_count(bits);
    const double bin_width =
        (static_cast<double>(highest_) - lowest_) / static_cast<double>(counts_.size() - 1);
    double error = 0;
    double value = lowest_;
    for (const std::uint64_t count : counts_) {
        const double excess = std::max({low - value, value - high, 0.0});
        error += static_cast<double>(count) * (excess * excess + step * step / 12);
        value += bin_width;
    }
    return error;
}

Grid Distribution::best_grid(int bits) const noexcept {
    constexpr int candidates = 128;
    double low = lowest_;
    double high = highest_;
    for (int turn = 0; turn < 2; ++turn) {
        high = highest_ * best_share(candidates, [&](double share) {
                   return error_of(low, highest_ * share, bits);
               });
        low = lowest_ * best_share(candidates, [&](double share) {
                  return error_of(lowest_ * share, high, bits);
              });
    }
    // With bits to spare, the largest errors would be of later rows that go beyond those seen.
    const double headroom = std::max(1.0, bits / 8.0);
    Grid grid{Range(bits), high > low ? (high - low) * headroom / step_count(bits) : 1};
    grid.zero = grid.range.saturate(grid.range.lowest - std::lround(low * headroom / grid.scale));
    return grid;
}

Grid weight_grid(std::span<const float> weights, int bits, double least_scale) {
    Range range(bits);
    ++range.lowest;
    double largest = 0;
    for (const float weight : weights) largest = std::max<double>(largest, std::abs(weight));
    const auto grid_of = [&](double share) {
        const double scale = std::max(largest * share / range.highest, least_scale);
        return Grid{range, scale > 0 ? scale : 1};
    };
    // Saturating the largest weights pays only where the steps are coarse.
    const int candidates = bits < 7 ? 32 : 1;
    return grid_of(best_share(candidates, [&](double share) {
        const Grid grid = grid_of(share);
        double error = 0;
        for (const float weight : weights) {
            const double gap = grid.nearest(weight) - weight;
            error += gap * gap;
        }
        return error;
    }));
}

}  // namespace fedling::fixed
