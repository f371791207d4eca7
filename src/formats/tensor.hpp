#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace fedling::exchange {

using Sizes = std::vector<std::int64_t>;

/// Row-major numbers of any rank. Doubles hold both weights and indices exactly.
struct Tensor {
    Sizes sizes;
    std::vector<double> values;

    [[nodiscard]] std::int64_t rank() const noexcept { return std::ssize(sizes); }
    [[nodiscard]] std::vector<float> floats() const;
    /// The values as whole numbers, with any beyond 2^31 brought to it.
    [[nodiscard]] Sizes integers() const;

    bool operator==(const Tensor&) const = default;
};

/// The product of `sizes`, or INT64_MAX if one is negative or it is beyond any tensor's.
[[nodiscard]] std::int64_t count_of(std::span<const std::int64_t> sizes) noexcept;
[[nodiscard]] Sizes strides_of(const Sizes& sizes);
/// Gives an axis of -1 the size that makes up `count` values.
void fill_open_axis(Sizes& sizes, std::int64_t count);
/// Such as "[3, 3, 8]".
[[nodiscard]] std::string describe(const Sizes& sizes);

/// The nearest float, or NaN if the number is beyond them.
[[nodiscard]] float narrowed(double number) noexcept;

/// Whether the list is its first `period` values over and over.
[[nodiscard]] bool repeats(const auto& values, std::size_t period) {
    return values.size() <= period ||
           std::equal(values.begin() + period, values.end(), values.begin());
}

[[nodiscard]] Tensor tensor_of(Sizes sizes, std::span<const float> values);
/// 0, 1, 2 and so on.
[[nodiscard]] Tensor counting(Sizes sizes);

/// The values from `start` on that each axis reaches by its stride, which may be 0 or negative.
[[nodiscard]] Tensor strided(const Tensor& source, Sizes sizes, const Sizes& strides,
                             std::int64_t start = 0);
/// Axis `i` of the result is axis `order[i]` of the source.
[[nodiscard]] Tensor transposed(const Tensor& source, const Sizes& order);
/// The slices along `axis` at the given places, which are within it.
[[nodiscard]] Tensor picked(const Tensor& source, std::int64_t axis, const Sizes& places);

[[nodiscard]] bool broadcasts(const Sizes& source, const Sizes& target) noexcept;
/// Only if it `broadcasts`.
[[nodiscard]] Tensor broadcast(const Tensor& source, const Sizes& target);

}  // namespace fedling::exchange
