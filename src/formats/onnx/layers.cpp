#include "formats/onnx/layers.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "formats/onnx/window.hpp"

namespace fedling::exchange::onnx {
namespace {

/// The axes in order, but with the one at `from` moved to `to`.
Sizes order_moving(std::int64_t rank, std::int64_t from, std::int64_t to) {
    Sizes order(rank);
    std::iota(order.begin(), order.end(), 0);
    order.erase(order.begin() + from);
    order.insert(order.begin() + to, from);
    return order;
}

bool is_counting(const std::vector<double>& values) {
    double next = 0;
    return std::ranges::all_of(values, [&next](double value) { return value == next++; });
}

std::vector<float> joined(std::initializer_list<Tensor> tensors) {
    std::vector<float> all;
    for (const Tensor& tensor : tensors) {
        const std::vector<float> values = tensor.floats();
        all.insert(all.end(), values.begin(), values.end());
    }
    return all;
}

Extent extent_of(const Sizes& sides) {
    return {static_cast<std::uint16_t>(sides.size() == 2 ? sides[0] : 1),
            static_cast<std::uint16_t>(sides.back())};
}

Sizes spatial_sizes(const Tensor& tensor) {
    return {tensor.sizes.begin() + 2, tensor.sizes.end()};
}

/// ONNX's `[out][in][kh][kw]` as `[kh][kw][in][out]`, with zeros where the window is larger.
Tensor kernel_in(const Window& window, const Tensor& weights) {
    const bool is_image = window.sizes.size() == 2;
    const Tensor own = transposed(weights, is_image ? Sizes{2, 3, 1, 0} : Sizes{2, 1, 0});
    const std::int64_t tap = weights.sizes[0] * weights.sizes[1];
    const std::int64_t run = weights.sizes.back() * tap;
    Tensor kernel{{}, std::vector<double>(count_of(window.sizes) * tap)};
    for (std::int64_t row = 0; row * run < std::ssize(own.values); ++row) {
        const std::int64_t kernel_row = is_image ? row + window.shifts[0] : 0;
        const std::int64_t first = (kernel_row * window.sizes.back() + window.shifts.back()) * tap;
        std::copy_n(own.values.begin() + row * run, run, kernel.values.begin() + first);
    }
    return kernel;
}

/// ONNX's gates i, o, f, c, each `[units][inputs]`, as Keras's `[inputs][i, f, c, o][units]`.
Tensor in_keras_gates(Tensor gates, std::int64_t units, std::int64_t inputs) {
    gates.sizes = {4, units, inputs};
    return transposed(picked(gates, 0, {0, 2, 3, 1}), {2, 0, 1});
}

}  // namespace

Tensor LayerReader::channels_last() const {
    Sizes sizes = sizes_of(builder_.shape());
    sizes.insert(sizes.begin(), batch_);
    if (count_of(sizes) > most_places)
        builder_.unsupported("a batch this large, in place of a batch of 1,");
    return counting(std::move(sizes));
}

Tensor LayerReader::channels_first() const {
    const std::int64_t last = builder_.shape().rank;
    return transposed(channels_last(), order_moving(last + 1, last, 1));
}

void LayerReader::refuse_layout() const {
    builder_.unsupported("taking values in this order, or only some of them,");
}

Tensor LayerReader::settled(const Tensor& places) {
    if (std::ranges::count(places.values, stale) > 0) {
        builder_.unsupported("a branch, which uses an earlier value again,");
    }
    const Shape shape = builder_.shape();
    if (!builder_.layers().empty() && builder_.layers().back().return_sequences &&
        places.values == picked(channels_last(), 1, {shape.sizes[0] - 1}).values) {
        builder_.keep_last_step();
        return counting(places.sizes);
    }
    std::vector<bool> is_seen(batch_ * shape.values());
    for (const double place : places.values) is_seen[static_cast<std::size_t>(place)] = true;
    if (places.values.size() != is_seen.size() || std::ranges::count(is_seen, false) > 0) {
        refuse_layout();
    }
    return places;
}

void LayerReader::expect(const Tensor& places, const Sizes& order) {
    const Tensor ours = transposed(places, order);
    if (!is_counting(ours.values) || ours.sizes[0] != batch_) refuse_layout();
    const Sizes sizes(ours.sizes.begin() + 1, ours.sizes.end());
    if (builder_.layers().empty()) builder_.set_input(sizes);  // The graph may have reshaped it.
    if (sizes != sizes_of(builder_.shape())) builder_.unsupported("reshaping between layers");
}

void LayerReader::expect_channels_first(const Tensor& places) {
    if (places.rank() < 3 || places.rank() > 4)
        builder_.unsupported("a layer that is not 1-D or 2-D");
    expect(places, order_moving(places.rank(), 1, places.rank() - 1));
}

Sizes LayerReader::columns_of(const Tensor& places) {
    const std::int64_t width = builder_.shape().values();
    if (places.rank() < 2 || places.sizes.back() != width) {
        builder_.unsupported("applying this to each step or pixel");
    }
    // Every row must have its own values, in the order of the first.
    Sizes columns(width);
    for (std::int64_t column = 0; column < width; ++column) {
        const auto place = static_cast<std::int64_t>(places.values[column]);
        if (place >= width) refuse_layout();
        columns[place] = column;
        for (std::int64_t start = 0; start < std::ssize(places.values); start += width) {
            if (places.values[start + column] != static_cast<double>(start + place)) {
                refuse_layout();
            }
        }
    }
    builder_.make_flat();
    return columns;
}

std::vector<Tensor> LayerReader::add(const Call& call, std::size_t flow, const Sizes& pads) {
    const Node& node = call.node;
    const std::string& type = node.type;
    const Tensor places = settled(call.input(flow));
    if (type == "Add" || type == "Sub" || type == "Mul" || type == "Div") {
        return {add_arithmetic(call, flow, places)};
    }
    if (type == "Gather" && flow == 1) return {add_embedding(call, places)};
    if (flow != 0) node.unsupported("this use of the operator");
    if (type == "Gemm" || type == "MatMul") return {add_dense(call, places)};
    if (type == "Conv") return {add_conv(call, places, pads)};
    if (type == "MaxPool" || type == "AveragePool") return {add_pool(call, places)};
    if (type == "GlobalAveragePool" || type == "ReduceMean") return {add_mean(call, places)};
    if (type == "BatchNormalization") return {add_batch_norm(call, places)};
    if (type == "LSTM") return add_lstm(call, places);
    if (type == "Softmax") return {add_softmax(call, places)};
    if (type == "Dropout") {
        node.ignore("ratio");
        node.ignore("seed");
        const Tensor* const trains = call.optional(2);
        if (trains != nullptr && trains->values != std::vector{0.0})
            node.unsupported("training mode");
        return {places};
    }
    if (type != "Relu" && type != "Sigmoid" && type != "Tanh") node.unsupported("this operator");
    builder_.activate(type == "Relu"   ? Activation::relu
                      : type == "Tanh" ? Activation::tanh
                                       : Activation::sigmoid);
    return {places};
}

Tensor LayerReader::add_dense(const Call& call, const Tensor& places) {
    const Node& node = call.node;
    const Tensor* const bias = call.optional(2);
    node.require("transA", 0);
    node.require("alpha", 1);
    bias != nullptr ? node.require("beta", 1) : node.ignore("beta");
    const Sizes columns = columns_of(places);
    node.check(call.input(1).rank() == 2);
    const Tensor weights =
        transposed(call.input(1), node.integer("transB", 0) != 0 ? Sizes{1, 0} : Sizes{0, 1});
    const std::int64_t units = weights.sizes[1];
    node.check(weights.sizes[0] == std::ssize(columns) &&
               (bias == nullptr || broadcasts(bias->sizes, {1, units})));
    builder_.add(dense(static_cast<std::uint32_t>(units), {}, {.bias = bias != nullptr}),
                 joined({picked(weights, 0, columns),
                         bias != nullptr ? broadcast(*bias, {1, units}) : Tensor{}}));
    Tensor outputs = channels_last();
    outputs.sizes = places.sizes;
    outputs.sizes.back() = units;
    return outputs;
}

Tensor LayerReader::add_conv(const Call& call, const Tensor& places, const Sizes& pads) {
    const Node& node = call.node;
    const Tensor& weights = call.input(1);
    const Tensor* const bias = call.optional(2);
    node.require("group", 1);
    expect_channels_first(places);
    node.check(weights.rank() == places.rank() && weights.sizes[1] == places.sizes[1] &&
               (bias == nullptr || bias->sizes == Sizes{weights.sizes[0]}));
    const Sizes kernel = spatial_sizes(weights);
    node.check(node.integers("kernel_shape", kernel) == kernel);
    const Window window = window_of(node, spatial_sizes(places), kernel, pads);
    Layer layer = conv2d(static_cast<std::uint32_t>(weights.sizes[0]), extent_of(window.sizes), {},
                         {extent_of(window.strides), window.padding, bias != nullptr});
    if (kernel.size() == 1) layer.type = LayerType::conv1d;
    builder_.measure_next(layer);
    if (window.sizes != kernel) {
        builder_.note(node.place() + ": its kernel is filled out with zeros, from " +
                      describe(kernel) + " to " + describe(window.sizes) +
                      ", to match its padding");
    }
    builder_.add(layer, joined({kernel_in(window, weights), bias != nullptr ? *bias : Tensor{}}));
    return channels_first();
}

Tensor LayerReader::add_pool(const Call& call, const Tensor& places) {
    const Node& node = call.node;
    node.ignore("storage_order");
    expect_channels_first(places);
    const Window window = window_of(node, spatial_sizes(places), node.integers("kernel_shape"), {});
    window.has_pads ? node.require("count_include_pad", 0) : node.ignore("count_include_pad");
    Layer layer = max_pool2d(extent_of(window.sizes), {extent_of(window.strides), window.padding});
    using enum LayerType;
    const bool is_image = places.rank() == 4;
    layer.type = node.type == "MaxPool" ? (is_image ? max_pool2d : max_pool1d)
                                        : (is_image ? average_pool2d : average_pool1d);
    builder_.add(layer);
    return channels_first();
}

Tensor LayerReader::add_mean(const Call& call, const Tensor& places) {
    const Node& node = call.node;
    const bool is_global = node.type == "GlobalAveragePool";
    const bool keeps_axes = node.integer("keepdims", 1) != 0;
    node.ignore("noop_with_empty_axes");
    Sizes axes = call.list(1, "axes");
    if (!is_global && axes.empty()) node.unsupported("a mean with no axes");
    for (std::int64_t& axis : axes) axis = node.place_of(axis, places.rank());
    const Shape shape = builder_.shape();
    // Each value must go to the mean of its own row and channel.
    Sizes kept = places.sizes;
    Sizes sizes;
    for (std::int64_t axis = 0; axis < places.rank(); ++axis) {
        const bool is_averaged = is_global ? axis >= 2 : std::ranges::count(axes, axis) > 0;
        if (is_averaged) kept[axis] = 1;
        if (!is_averaged || keeps_axes) sizes.push_back(kept[axis]);
    }
    const Tensor destinations = broadcast(counting(kept), places.sizes);
    const std::int64_t channels = shape.axes().back();
    for (std::size_t index = 0; index < places.values.size(); ++index) {
        const auto place = static_cast<std::int64_t>(places.values[index]);
        const std::int64_t wanted = place / shape.values() * channels + place % channels;
        if (destinations.values[index] == static_cast<double>(wanted)) continue;
        node.unsupported("a mean other than over all the steps or pixels");
    }
    builder_.add(shape.rank == 2 ? global_average_pool1d() : global_average_pool2d());
    return counting(sizes);
}

Tensor LayerReader::add_batch_norm(const Call& call, const Tensor& places) {
    const Node& node = call.node;
    node.require("training_mode", 0);
    if (node.outputs.size() > 1) node.unsupported("training mode");
    if (places.rank() != 2) expect_channels_first(places);
    const Sizes channels =
        places.rank() == 2 ? columns_of(places) : counting({places.sizes[1]}).integers();
    const auto part = [&](std::size_t index) {
        node.check(call.input(index).sizes == Sizes{places.sizes[1]});
        return picked(call.input(index), 0, channels);
    };
    builder_.add(batch_norm({narrowed(node.number("momentum", 0.9)),
                             narrowed(node.number("epsilon", 1e-5))}),
                 joined({part(1), part(2), part(3), part(4)}));
    return places;
}

Tensor LayerReader::add_softmax(const Call& call, const Tensor& places) {
    const Node& node = call.node;
    if (places.rank() != 2 || node.place_of(node.integer("axis", 1), 2) != 1) {
        node.unsupported("a softmax other than of each whole row");
    }
    columns_of(places);
    builder_.activate(Activation::softmax);
    return places;
}

Tensor LayerReader::add_arithmetic(const Call& call, std::size_t flow, const Tensor& places) {
    const Node& node = call.node;
    node.check(flow < 2);
    const Tensor& constant = call.input(1 - flow);
    if (node.type == "Div" && flow == 1) node.unsupported("dividing by an activation");
    if (!broadcasts(constant.sizes, places.sizes)) node.unsupported("enlarging an activation");
    const Tensor spread = broadcast(constant, places.sizes);
    const std::size_t width = builder_.shape().values();
    std::vector<double> numbers(places.values.size());
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        numbers[static_cast<std::size_t>(places.values[index])] = spread.values[index];
    }
    if (!repeats(numbers, width)) node.unsupported("arithmetic that differs between rows");
    numbers.resize(width);

    const bool subtracts = node.type == "Sub";
    for (double& number : numbers) {
        if (node.type == "Div") number = 1 / number;
        if (subtracts && flow == 0) number = -number;
    }
    const bool adds = subtracts || node.type == "Add";
    builder_.transform(adds ? Affine{{subtracts && flow == 1 ? -1.0 : 1.0}, std::move(numbers)}
                            : Affine{std::move(numbers), {0.0}});
    return places;
}

Tensor LayerReader::add_embedding(const Call& call, const Tensor& places) {
    const Tensor& table = call.input(0);
    call.node.require("axis", 0);
    if (table.rank() != 2 || places.rank() != 2) call.node.unsupported("this use of the operator");
    expect(places, {0, 1});
    builder_.add(embedding(static_cast<std::uint32_t>(table.sizes[0]),
                           static_cast<std::uint32_t>(table.sizes[1])),
                 table.floats());
    return channels_last();
}

std::vector<Tensor> LayerReader::add_lstm(const Call& call, const Tensor& places) {
    const Node& node = call.node;
    node.require("direction", "forward");
    node.require("activations", "Sigmoid,Tanh,Tanh");
    node.require("input_forget", 0);
    node.require("layout", 0);
    if (call.optional(4) != nullptr) node.unsupported("a length for each sequence");
    for (const Tensor* given : {call.optional(5), call.optional(6), call.optional(7)}) {
        if (given == nullptr || std::ranges::count(given->values, 0) == std::ssize(given->values)) {
            continue;
        }
        node.unsupported("a first state other than 0, or peepholes,");
    }
    node.check(places.rank() == 3);
    expect(places, {1, 0, 2});
    const std::int64_t steps = places.sizes[0];
    const std::int64_t inputs = places.sizes[2];
    const std::int64_t units = node.integer("hidden_size", 0);
    const Tensor* const biases = call.optional(3);
    node.check(call.input(1).sizes == Sizes{1, 4 * units, inputs} &&
               call.input(2).sizes == Sizes{1, 4 * units, units} &&
               (biases == nullptr || biases->sizes == Sizes{1, 8 * units}));
    Tensor bias;  // ONNX has one for the inputs and another for the state.
    for (std::int64_t gate = 0; biases != nullptr && gate < 4 * units; ++gate) {
        bias.values.push_back(biases->values[gate] + biases->values[4 * units + gate]);
    }
    builder_.add(lstm(static_cast<std::uint32_t>(units), {true, biases != nullptr}),
                 joined({in_keras_gates(call.input(1), units, inputs),
                         in_keras_gates(call.input(2), units, units),
                         biases != nullptr ? in_keras_gates(bias, units, 1) : Tensor{}}));
    Tensor sequence = transposed(channels_last(), {1, 0, 2});
    Tensor last = picked(sequence, 0, {steps - 1});
    sequence.sizes = {steps, 1, batch_, units};
    return {std::move(sequence), std::move(last)};
}

}  // namespace fedling::exchange::onnx
