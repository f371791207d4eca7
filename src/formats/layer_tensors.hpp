#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <fedling/spec/architecture.hpp>

namespace fedling {

struct NamedTensor {
    std::string_view name;
    std::vector<std::uint32_t> shape;
    std::uint32_t values = 0;
};

/// A layer's parameters, in their flat order, by the names and shapes that Keras gives them.
/// `measure` must have accepted the layer with this input.
[[nodiscard]] std::vector<NamedTensor> tensors_of(const Layer& layer, Shape input);

}  // namespace fedling
