#include "data/array.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include <fedling/spec/limits.hpp>
#include <fedling/support/model_fault.hpp>

namespace fedling {
namespace {

std::string to_row_major(std::string_view items, std::span<const std::uint32_t> shape,
                         std::size_t item_bytes) {
    std::vector<std::size_t> strides(shape.size(), item_bytes);
    for (std::size_t axis = 1; axis < shape.size(); ++axis) {
        strides[axis] = strides[axis - 1] * shape[axis - 1];
    }
    std::string result(items.size(), '\0');
    std::vector<std::uint32_t> position(shape.size());
    std::size_t from = 0;
    for (std::size_t to = 0; to < result.size(); to += item_bytes) {
        std::memcpy(&result[to], &items[from], item_bytes);
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            from += strides[axis];
            if (++position[axis] < shape[axis]) break;
            from -= strides[axis] * shape[axis];
            position[axis] = 0;
        }
    }
    return result;
}

}  // namespace

void Array::normalize(bool big_endian, bool column_major) {
    if (shape.empty() || std::ranges::count(shape, 0U) > 0) {
        throw InputError({name, "", "has no rows", "save an array with a row for each sample"});
    }
    double promised = item_bytes;  // Exact up to far more than any file holds.
    for (const std::uint32_t length : shape) promised *= length;
    if (promised != static_cast<double>(items().size())) {
        throw InputError({name, "",
                          fmt::format("has {} bytes of data, but its header's {} values need {}",
                                      items().size(), describe(shape), promised),
                          "the file is cut short or damaged: copy or download it again"});
    }
    if (shape[0] > limits::rows || size() / shape[0] > limits::layer_values) {
        throw InputError({name, "",
                          fmt::format("is {}, and the limit is {} rows of {} values",
                                      describe(shape), limits::rows, limits::layer_values),
                          "save an array with a row for each sample, or split it"});
    }
    const std::size_t word = kind == Kind::unicode ? 4 : kind == Kind::bytes ? 1 : item_bytes;
    if (big_endian && word > 1) {
        for (std::size_t at = offset; at < storage.size(); at += word) {
            std::reverse(storage.data() + at, storage.data() + at + word);
        }
    }
    if (column_major) {
        storage = to_row_major(items(), shape, item_bytes);
        offset = 0;
    }
}

}  // namespace fedling
