#pragma once

#include <cstdint>
#include <vector>

#include "formats/model_builder.hpp"
#include "formats/onnx/rearrange.hpp"

namespace fedling::exchange::onnx {

/// Follows a batch through the graph, and adds a layer for each node that computes on it.
///
/// In place of a value, each element of an activation holds where that value lies in Fedling's own
/// outputs for the batch. Reshape, Transpose and their kind move these places as they would values,
/// so the next layer sees which layout it is given, however the exporter got there.
class LayerReader {
public:
    /// The place of a value that an earlier layer made, and that Fedling no longer has.
    static constexpr double stale = -1;
    static constexpr std::int64_t most_places = std::int64_t{1} << 25;  ///< In one batch.

    LayerReader(ModelBuilder& builder, std::int64_t batch) : builder_(builder), batch_(batch) {}

    /// The places of the latest outputs, as Fedling lays them out and as ONNX's Conv does.
    [[nodiscard]] Tensor channels_last() const;
    [[nodiscard]] Tensor channels_first() const;

    /// Adds the node's layer, and returns its outputs. Its input `flow` is the activation, and
    /// `pads` are those of a Pad node before it.
    std::vector<Tensor> add(const Call& call, std::size_t flow, const Sizes& pads);

    /// Checks that `places` are all of the latest outputs, with each row's together, and returns
    /// them. An LSTM's last step also passes, and that layer then returns no other.
    Tensor settled(const Tensor& places);

private:
    Tensor add_dense(const Call& call, const Tensor& places);
    Tensor add_conv(const Call& call, const Tensor& places, const Sizes& pads);
    Tensor add_pool(const Call& call, const Tensor& places);
    Tensor add_mean(const Call& call, const Tensor& places);
    Tensor add_batch_norm(const Call& call, const Tensor& places);
    Tensor add_softmax(const Call& call, const Tensor& places);
    Tensor add_arithmetic(const Call& call, std::size_t flow, const Tensor& places);
    Tensor add_embedding(const Call& call, const Tensor& places);
    std::vector<Tensor> add_lstm(const Call& call, const Tensor& places);

    /// Checks that `places`, with their axes put in this order, are the latest outputs.
    void expect(const Tensor& places, const Sizes& order);
    void expect_channels_first(const Tensor& places);
    /// Flattens the latest outputs. Returns the column of `places` that each of them is in.
    Sizes columns_of(const Tensor& places);
    [[noreturn]] void refuse_layout() const;

    ModelBuilder& builder_;
    std::int64_t batch_;
};

}  // namespace fedling::exchange::onnx
