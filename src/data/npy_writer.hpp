#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace fedling {

/// An NPY file of a row-major float32 matrix.
[[nodiscard]] std::string encode_npy(std::span<const float> values, std::size_t rows,
                                     std::size_t columns);

}  // namespace fedling
