#include <fedling/codec/weights.hpp>

#include <algorithm>
#include <utility>

namespace fedling {

WeightEncoder::WeightEncoder(std::span<const float> weights, std::size_t offset) noexcept
    : rest_(std::as_bytes(weights).subspan(std::min(offset, weights.size_bytes()))) {}

Bytes WeightEncoder::next() noexcept {
    return std::exchange(rest_, {});
}

WeightDecoder::WeightDecoder(std::span<float> weights) noexcept
    : weights_(std::as_writable_bytes(weights)) {}

bool WeightDecoder::write(Bytes piece) noexcept {
    if (piece.size() > weights_.size() - offset_) return false;
    std::copy(piece.begin(), piece.end(), weights_.subspan(offset_).begin());
    offset_ += piece.size();
    return true;
}

std::optional<std::span<const float>> view_weights(Bytes encoded, std::size_t parameters) noexcept {
    if (encoded.size() != max_encoded_bytes(parameters)) return std::nullopt;
    return std::span(reinterpret_cast<const float*>(encoded.data()), parameters);
}

}  // namespace fedling
