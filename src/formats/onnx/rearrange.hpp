#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "formats/onnx/graph.hpp"

namespace fedling::exchange::onnx {

/// A node with its inputs' values. An input that was left out is null.
struct Call {
    const Node& node;
    std::vector<const Tensor*> inputs;

    [[nodiscard]] const Tensor* optional(std::size_t index) const noexcept {
        return index < inputs.size() ? inputs[index] : nullptr;
    }
    [[nodiscard]] const Tensor& input(std::size_t index) const {
        node.check(optional(index) != nullptr);
        return *inputs[index];
    }
    /// A list that newer operator sets take as an input, and older ones as an attribute.
    [[nodiscard]] Sizes list(std::size_t index, const std::string& attribute) const {
        return optional(index) != nullptr ? input(index).integers() : node.integers(attribute);
    }
};

/// The result of an operator that only makes or moves values, such as Reshape or Transpose, or
/// nothing for any other. Refuses to make more than `room` values.
[[nodiscard]] std::optional<Tensor> rearrange(const Call& call, std::int64_t room);

}  // namespace fedling::exchange::onnx
