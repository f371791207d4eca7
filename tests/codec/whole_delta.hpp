#pragma once

#include <array>
#include <vector>

#include <fedling/codec/delta.hpp>

namespace fedling::test {

/// Encodes in the smallest runs that the encoder allows.
inline std::vector<std::byte> whole_delta(const CodecSettings& settings, const Change& change) {
    DeltaEncoder encoder(settings, change);
    std::array<std::byte, DeltaEncoder::least_output_bytes> buffer;
    std::vector<std::byte> bytes;
    for (Bytes run; !(run = encoder.next(buffer)).empty();) {
        bytes.insert(bytes.end(), run.begin(), run.end());
    }
    return bytes;
}

/// Adds the delta in `bytes` to `weights`, in pieces of `piece_bytes`.
inline bool add_delta(CodecType codec, const Architecture& architecture, std::span<float> weights,
                      Bytes bytes, std::size_t piece_bytes = SIZE_MAX) {
    DeltaDecoder decoder(codec, architecture, weights);
    while (!bytes.empty()) {
        const Bytes piece = bytes.first(std::min(piece_bytes, bytes.size()));
        decoder.write(piece);
        bytes = bytes.subspan(piece.size());
    }
    return decoder.finish();
}

}  // namespace fedling::test
