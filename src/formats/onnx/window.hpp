#pragma once

#include <fedling/spec/layer.hpp>

#include "formats/onnx/graph.hpp"

namespace fedling::exchange::onnx {

/// A Conv's or a pool's window, in Keras's terms. Each list has an entry for each spatial axis.
struct Window {
    Padding padding = Padding::valid;
    Sizes sizes;
    Sizes strides;
    Sizes shifts;  ///< Where the node's own kernel starts, in a window that has been enlarged.
    bool has_pads = false;
};

/// PyTorch pads both sides alike, and `same` pads the far side more, so with a stride their windows
/// can fall in different places. A Conv's is then enlarged, to be filled out with zeros.
/// `earlier_pads` are those of a Pad node, before and then after.
[[nodiscard]] Window window_of(const Node& node, const Sizes& input, const Sizes& kernel,
                               const Sizes& earlier_pads);

}  // namespace fedling::exchange::onnx
