#include "formats/onnx/window.hpp"

#include <algorithm>

#include <fedling/spec/limits.hpp>
#include <fedling/support/text.hpp>

namespace fedling::exchange::onnx {
namespace {

struct Axis {
    std::int64_t input;
    std::int64_t kernel;
    std::int64_t stride;
    std::int64_t before = 0;
    std::int64_t after = 0;
    std::int64_t output = 0;

    /// The padding, of both sides, that gives `size` inputs an output for each stride.
    [[nodiscard]] std::int64_t same_padding(std::int64_t size, std::int64_t window) const {
        return std::max<std::int64_t>((size - 1) / stride * stride + window - size, 0);
    }

    void pad_automatically(bool far_side_more) {
        const std::int64_t total = same_padding(before + input + after, kernel);
        const std::int64_t first = (far_side_more ? total : total + 1) / 2;
        before += first;
        after += total - first;
    }

    void count_outputs(bool rounds_up) {
        output = (before + input + after - kernel + (rounds_up ? stride - 1 : 0)) / stride + 1;
        if (rounds_up && (output - 1) * stride >= before + input) --output;
    }

    [[nodiscard]] bool is_valid() const {
        return before == 0 && input >= kernel && output == (input - kernel) / stride + 1;
    }
};

std::vector<Axis> axes_of(const Node& node, const Sizes& input, const Sizes& kernel, Sizes pads) {
    const std::size_t rank = input.size();
    const Sizes strides = node.integers("strides", Sizes(rank, 1));
    const Sizes own_pads = node.integers("pads", Sizes(2 * rank, 0));
    const std::string automatic = node.text("auto_pad", "NOTSET");
    const bool is_same = automatic == "SAME_UPPER" || automatic == "SAME_LOWER";
    const bool rounds_up = node.type != "Conv" && node.integer("ceil_mode", 0) != 0;
    node.require("dilations", 1);
    node.check(kernel.size() == rank && strides.size() == rank && own_pads.size() == 2 * rank &&
               (is_same || automatic == "NOTSET" || automatic == "VALID"));
    pads.resize(2 * rank);
    std::vector<Axis> axes;
    for (std::size_t index = 0; index < rank; ++index) {
        Axis axis{input[index], kernel[index], strides[index], pads[index] + own_pads[index],
                  pads[rank + index] + own_pads[rank + index]};
        node.check(axis.kernel > 0 && axis.stride > 0 && axis.before >= 0 && axis.after >= 0);
        if (std::max(axis.kernel, axis.stride) > limits::window) {
            node.unsupported("a window or a stride over " + std::to_string(limits::window));
        }
        if (is_same) axis.pad_automatically(automatic == "SAME_UPPER");
        axis.count_outputs(rounds_up);
        node.check(axis.output > 0 &&
                   (rounds_up || axis.before + axis.input + axis.after >= axis.kernel));
        axes.push_back(axis);
    }
    return axes;
}

/// Adds the smallest window that takes the same inputs under `same` padding, if there is one.
bool fit_to_same(const Axis& axis, bool may_enlarge, Window& window) {
    if (axis.output != (axis.input - 1) / axis.stride + 1) return false;
    for (std::int64_t size = axis.kernel; size <= (may_enlarge ? limits::window : axis.kernel);
         ++size) {
        const std::int64_t shift = axis.same_padding(axis.input, size) / 2 - axis.before;
        if (shift < 0 || shift + axis.kernel > size) continue;
        window.sizes.push_back(size);
        window.shifts.push_back(shift);
        return true;
    }
    return false;
}

}  // namespace

Window window_of(const Node& node, const Sizes& input, const Sizes& kernel,
                 const Sizes& earlier_pads) {
    const std::vector<Axis> axes = axes_of(node, input, kernel, earlier_pads);
    Window window;
    Sizes pads;
    for (const Axis& axis : axes) {
        window.strides.push_back(axis.stride);
        window.has_pads = window.has_pads || axis.before + axis.after > 0;
        pads.push_back(axis.before);
    }
    if (std::ranges::all_of(axes, &Axis::is_valid)) {
        window.sizes = kernel;
        window.shifts.resize(axes.size());
        return window;
    }
    window.padding = Padding::same;
    for (const Axis& axis : axes) {
        if (fit_to_same(axis, node.type == "Conv", window)) continue;
        node.unsupported("padding of " + describe(pads) + ", which here is neither Keras's " +
                         in_quotes("valid") + " nor its " + in_quotes("same") + ',');
    }
    return window;
}

}  // namespace fedling::exchange::onnx
