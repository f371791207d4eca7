#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <fedling/spec/bytes.hpp>
#include <fedling/spec/federation.hpp>

/// Weights to bytes and back, in pieces of any size, with no second copy of the model.
namespace fedling {

/// Whether this build has a codec, whose number may have come from a newer peer.
[[nodiscard]] constexpr bool is_known(CodecType codec) noexcept {
    return codec == CodecType::float32;
}

/// The most bytes that `parameters` weights can take.
[[nodiscard]] constexpr std::size_t max_encoded_bytes(std::size_t parameters) noexcept {
    return parameters * sizeof(float);
}

class WeightEncoder {
public:
    WeightEncoder() noexcept = default;
    /// Borrows `weights`. Leaves out the first `offset` bytes, to go on with a broken transfer.
    WeightEncoder(std::span<const float> weights, std::size_t offset) noexcept;

    /// The next run of bytes, valid until the next call; empty at the end.
    [[nodiscard]] Bytes next() noexcept;

private:
    Bytes rest_;
};

class WeightDecoder {
public:
    WeightDecoder() noexcept = default;
    /// Borrows `weights`, which mean nothing until `complete()`.
    explicit WeightDecoder(std::span<float> weights) noexcept;

    /// Returns false, having taken nothing, if `piece` goes past the last weight.
    [[nodiscard]] bool write(Bytes piece) noexcept;

    /// The bytes taken so far.
    [[nodiscard]] std::size_t offset() const noexcept { return offset_; }
    [[nodiscard]] bool complete() const noexcept { return offset_ == weights_.size(); }

private:
    MutableBytes weights_;
    std::size_t offset_ = 0;
};

/// The weights in a whole encoding that is aligned for a float, if it holds exactly `parameters`.
[[nodiscard]] std::optional<std::span<const float>> view_weights(Bytes encoded,
                                                                 std::size_t parameters) noexcept;

}  // namespace fedling
