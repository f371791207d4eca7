#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>

#include <fedling/spec/bytes.hpp>
#include <fedling/spec/federation.hpp>
#include <fedling/spec/limits.hpp>

/// Whole weights to bytes and back, in pieces of any size, with no second copy of the model.
namespace fedling {

/// Whether this build can use settings that may have come from a newer peer.
[[nodiscard]] constexpr bool is_known(const CodecSettings& codec) noexcept {
    return codec.type <= CodecType::compact && codec.step >= CodecSettings::finest_step &&
           codec.step <= CodecSettings::coarsest_step;
}

/// Whether a codec sends the change from a model that both ends hold (see delta.hpp).
[[nodiscard]] constexpr bool sends_deltas(CodecType codec) noexcept {
    return codec == CodecType::int8 || codec == CodecType::compact;
}

/// The most bytes that `parameters` weights can take, in `codec` or in its fallback, float32.
[[nodiscard]] constexpr std::size_t max_encoded_bytes(
    std::size_t parameters, CodecType codec = CodecType::float32) noexcept {
    // A delta is the longer only where its tensors are tiny.
    const std::size_t most_tensors = std::min<std::size_t>(parameters, 2 * limits::layers);
    return parameters * sizeof(float) + (sends_deltas(codec) ? 8 * (most_tensors + 1) : 0);
}

/// The bytes of one update. For `compact` it is an estimate, since they depend on the data.
[[nodiscard]] std::size_t typical_bytes(const CodecSettings& codec,
                                        std::size_t parameters) noexcept;

inline constexpr std::size_t half_bytes = 2;

/// Writes as many of `weights` as fit in `output`, as float16, and returns those bytes.
Bytes encode_halves(std::span<const float> weights, MutableBytes output) noexcept;

/// Reads float32 or float16.
class WeightDecoder {
public:
    WeightDecoder() noexcept = default;
    /// Borrows `weights`, which mean nothing until `complete()`.
    WeightDecoder(CodecType codec, std::span<float> weights) noexcept
        : weights_(weights), halves_(codec == CodecType::float16) {}

    /// Returns false, having taken nothing, if `piece` goes past the last weight.
    [[nodiscard]] bool write(Bytes piece) noexcept;
    [[nodiscard]] bool complete() const noexcept { return offset_ == size(); }
    /// Where the bytes still to come will go unchanged. Float16 has no such place.
    [[nodiscard]] MutableBytes room() const noexcept {
        return halves_ ? MutableBytes() : std::as_writable_bytes(weights_).subspan(offset_);
    }

private:
    [[nodiscard]] std::size_t size() const noexcept {
        return weights_.size() * (halves_ ? half_bytes : sizeof(float));
    }

    std::span<float> weights_;
    std::size_t offset_ = 0;
    bool halves_ = false;
    std::byte low_byte_{};  // Of a half that a piece ended in.
};

/// The weights in whole float32 that is aligned for a float, if it holds exactly `parameters`.
[[nodiscard]] std::optional<std::span<const float>> view_weights(Bytes encoded,
                                                                 std::size_t parameters) noexcept;

}  // namespace fedling
