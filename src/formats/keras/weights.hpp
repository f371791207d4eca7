#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/tensor.hpp"

namespace fedling::exchange::keras {

/// Gives the array at a path such as "layers/dense/vars/0". Throws InputError unless it is there,
/// with these sizes.
using WeightSource = std::function<std::vector<float>(const std::string& path, const Sizes& sizes)>;

/// Opens a model.weights.h5 that is in memory. It reads no other file, whatever this one says.
/// `file` is for messages.
[[nodiscard]] WeightSource open_hdf5(std::string bytes, const std::string& file);

}  // namespace fedling::exchange::keras
