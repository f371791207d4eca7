#include "formats/tensor.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <utility>

namespace fedling::exchange {

std::vector<float> Tensor::floats() const {
    std::vector<float> result(values.size());
    std::ranges::transform(values, result.begin(), narrowed);
    return result;
}

Sizes Tensor::integers() const {
    Sizes result(values.size());
    std::ranges::transform(values, result.begin(), [](double value) {
        return static_cast<std::int64_t>(std::fmax(std::fmin(value, 0x1p31), -0x1p31));
    });
    return result;
}

std::int64_t count_of(std::span<const std::int64_t> sizes) noexcept {
    constexpr std::int64_t most = std::int64_t{1} << 31;
    // An empty tensor's other axes are bounded too, since strides and loops are made from them.
    std::int64_t product = 1;
    for (const std::int64_t size : sizes) {
        if (size < 0 || size > most) return INT64_MAX;
        product *= std::max<std::int64_t>(size, 1);
        if (product > most) return INT64_MAX;
    }
    return std::ranges::count(sizes, 0) > 0 ? 0 : product;
}

Sizes strides_of(const Sizes& sizes) {
    Sizes strides(sizes.size(), 1);
    for (std::size_t axis = sizes.size(); axis > 1; --axis) {
        strides[axis - 2] = strides[axis - 1] * sizes[axis - 1];
    }
    return strides;
}

void fill_open_axis(Sizes& sizes, std::int64_t count) {
    const auto open = std::ranges::find(sizes, -1);
    if (open == sizes.end()) return;
    *open = 1;
    *open = count / std::max<std::int64_t>(count_of(sizes), 1);
}

std::string describe(const Sizes& sizes) {
    std::string text;
    for (const std::int64_t size : sizes) text += (text.empty() ? "" : ", ") + std::to_string(size);
    return '[' + text + ']';
}

float narrowed(double number) noexcept {
    return std::abs(number) <= FLT_MAX ? static_cast<float>(number) : NAN;
}

Tensor tensor_of(Sizes sizes, std::span<const float> values) {
    return {std::move(sizes), {values.begin(), values.end()}};
}

Tensor counting(Sizes sizes) {
    std::vector<double> values(count_of(sizes));
    std::iota(values.begin(), values.end(), 0.0);
    return {std::move(sizes), std::move(values)};
}

Tensor strided(const Tensor& source, Sizes sizes, const Sizes& strides, std::int64_t start) {
    std::vector<double> values(count_of(sizes));
    Sizes place(sizes.size());
    for (double& value : values) {
        value = source.values[start];
        for (std::size_t axis = sizes.size(); axis-- > 0;) {
            start += strides[axis];
            if (++place[axis] < sizes[axis]) break;
            start -= strides[axis] * std::exchange(place[axis], 0);
        }
    }
    return {std::move(sizes), std::move(values)};
}

Tensor transposed(const Tensor& source, const Sizes& order) {
    const Sizes source_strides = strides_of(source.sizes);
    Sizes sizes;
    Sizes strides;
    for (const std::int64_t axis : order) {
        sizes.push_back(source.sizes[axis]);
        strides.push_back(source_strides[axis]);
    }
    return strided(source, std::move(sizes), strides);
}

Tensor picked(const Tensor& source, std::int64_t axis, const Sizes& places) {
    const std::int64_t run = strides_of(source.sizes)[axis];
    Tensor result{source.sizes};
    result.sizes[axis] = std::ssize(places);
    result.values.reserve(count_of(result.sizes));
    const double* const end = source.values.data() + source.values.size();
    for (const double* block = source.values.data(); block != end;
         block += source.sizes[axis] * run) {
        for (const std::int64_t place : places) {
            result.values.insert(result.values.end(), block + place * run,
                                 block + (place + 1) * run);
        }
    }
    return result;
}

bool broadcasts(const Sizes& source, const Sizes& target) noexcept {
    return source.size() <= target.size() &&
           std::equal(source.rbegin(), source.rend(), target.rbegin(),
                      [](std::int64_t from, std::int64_t to) { return from == 1 || from == to; });
}

Tensor broadcast(const Tensor& source, const Sizes& target) {
    Sizes strides = strides_of(source.sizes);
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        if (source.sizes[axis] == 1) strides[axis] = 0;
    }
    strides.insert(strides.begin(), target.size() - strides.size(), 0);
    return strided(source, target, strides);
}

}  // namespace fedling::exchange
