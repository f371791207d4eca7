#pragma once

#include <algorithm>
#include <type_traits>

#include "kernels/kernels.hpp"
#include "kernels/vectors.hpp"

FEDLING_KERNELS_BEGIN

/// The part of a window that lies inside the image. `Size` is a constant where that is known.
template <typename Size>
struct PoolWindow {
    std::size_t first;  ///< The offset of its first pixel.
    Size rows, columns;
    std::size_t row_step, column_step;

    /// Calls `body(offset, number)` for each pixel, where `number` counts them.
    template <typename Body>
    [[gnu::always_inline]] void for_each_pixel(const Body& body) const {
        const std::size_t row_count = rows;
        const std::size_t column_count = columns;
        Vector number = zero();
        _Pragma("GCC unroll 2") for (std::size_t row = 0; row < row_count; ++row) {
            _Pragma("GCC unroll 2") for (std::size_t column = 0; column < column_count; ++column) {
                body(first + row * row_step + column * column_step, number);
                number = number + splat(1);
            }
        }
    }

    [[nodiscard]] Vector share_of_pixel() const {
        return splat(1 / static_cast<float>(rows * columns));
    }
};

using Two = std::integral_constant<std::size_t, 2>;

/// Whether 2x2 windows cover the image exactly once: the usual case, and worth its own code.
inline bool halves(const Pooling& pooling) {
    return pooling.window == 2 && pooling.stride == 2 && pooling.input_rows == 2 * pooling.rows &&
           pooling.input_columns == 2 * pooling.columns;
}

/// Calls `body(window, out, channel, part)` for each vector of each output pixel.
template <typename Body>
[[gnu::always_inline]] inline void for_each_window(const Pooling& pooling, const Body& body) {
    const std::size_t depth = pooling.depth;
    const std::size_t row_step = pooling.input_columns * depth;
    const auto visit_all = [&](const auto& window_at) {
        std::size_t out = 0;
        for (std::size_t row = 0; row < pooling.rows; ++row) {
            for (std::size_t column = 0; column < pooling.columns; ++column, out += depth) {
                const auto window = window_at(row, column);
                for_each_vector(depth, [&](std::size_t channel, const auto& part) {
                    body(window, out + channel, channel, part);
                });
            }
        }
    };
    if (halves(pooling)) {
        visit_all([&](std::size_t row, std::size_t column) {
            return PoolWindow<Two>{2 * (row * row_step + column * depth), {}, {}, row_step, depth};
        });
        return;
    }
    const auto clip = [](std::size_t padded, std::size_t padding, std::size_t size) {
        return std::min(std::max(padded, padding) - padding, size);
    };
    visit_all([&](std::size_t row, std::size_t column) {
        const Extent padding = pooling.padding;
        const std::size_t y = row * pooling.stride.height;
        const std::size_t x = column * pooling.stride.width;
        const std::size_t top = clip(y, padding.height, pooling.input_rows);
        const std::size_t left = clip(x, padding.width, pooling.input_columns);
        const std::size_t bottom =
            clip(y + pooling.window.height, padding.height, pooling.input_rows);
        const std::size_t right =
            clip(x + pooling.window.width, padding.width, pooling.input_columns);
        return PoolWindow<std::size_t>{top * row_step + left * depth, bottom - top, right - left,
                                       row_step, depth};
    });
}

/// Gives each input pixel the sum of `gradient_of(window, out, number, part)` over its windows.
template <typename Gradient>
[[gnu::always_inline]] inline void unpool(const Pooling& pooling, float* in_gradient,
                                          const Gradient& gradient_of) {
    if (!halves(pooling)) {
        std::fill_n(in_gradient, pooling.input_rows * pooling.depth * pooling.input_columns, 0.0F);
    }
    for_each_window(pooling, [&]<typename Size>(const PoolWindow<Size>& window, std::size_t out,
                                                std::size_t channel, const auto& part) {
        const auto gradient_at = gradient_of(window, out, part);
        window.for_each_pixel([&](std::size_t pixel, Vector number) {
            float* const place = in_gradient + pixel + channel;
            const Vector gradient = gradient_at(number);
            store(std::is_same_v<Size, Two> ? gradient : load(place, part) + gradient, place, part);
        });
    });
}

[[gnu::flatten]] inline void max_pool(const Pooling& pooling, const float* in, float* out,
                                      float* winners) noexcept {
    for_each_window(pooling,
                    [&](const auto& window, std::size_t at, std::size_t channel, const auto& part) {
                        Vector best = load(in + window.first + channel, part);
                        Vector winner = zero();
                        window.for_each_pixel([&](std::size_t pixel, Vector number) {
                            if (pixel == window.first) return;
                            const Vector value = load(in + pixel + channel, part);
                            const auto wins = value > best;
                            winner = select(wins, number, winner);
                            best = select(wins, value, best);
                        });
                        store(best, out + at, part);
                        if (winners != nullptr) store(winner, winners + at, part);
                    });
}

[[gnu::flatten]] inline void max_unpool(const Pooling& pooling, const float* out_gradient,
                                        const float* winners, float* in_gradient) noexcept {
    unpool(pooling, in_gradient, [&](const auto& /*window*/, std::size_t at, const auto& part) {
        return [gradient = load(out_gradient + at, part), winner = load(winners + at, part)](
                   Vector number) { return select(winner == number, gradient, zero()); };
    });
}

[[gnu::flatten]] inline void average_pool(const Pooling& pooling, const float* in,
                                          float* out) noexcept {
    for_each_window(pooling,
                    [&](const auto& window, std::size_t at, std::size_t channel, const auto& part) {
                        Vector sum = zero();
                        window.for_each_pixel([&](std::size_t pixel, Vector /*number*/) {
                            sum = sum + load(in + pixel + channel, part);
                        });
                        store(sum * window.share_of_pixel(), out + at, part);
                    });
}

[[gnu::flatten]] inline void average_unpool(const Pooling& pooling, const float* out_gradient,
                                            float* in_gradient) noexcept {
    unpool(pooling, in_gradient, [&](const auto& window, std::size_t at, const auto& part) {
        return [gradient = load(out_gradient + at, part) *
                           window.share_of_pixel()](Vector /*number*/) { return gradient; };
    });
}

FEDLING_KERNELS_END
