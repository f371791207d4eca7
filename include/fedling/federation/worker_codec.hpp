#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <fedling/codec/weights.hpp>
#include <fedling/spec/architecture.hpp>

namespace fedling {

/// A worker's end of the job's codec: the last model that it was sent, which deltas in both
/// directions start from, and what rounding has taken from its updates.
class WorkerCodec {
public:
    /// None for float32.
    [[nodiscard]] static std::size_t memory_bytes(CodecType codec, std::size_t parameters) noexcept;

    /// Uses float32.
    WorkerCodec() noexcept = default;
    /// Borrows the layers and `memory`, which is aligned for a 64-bit number.
    WorkerCodec(const CodecSettings& settings, const Architecture& architecture,
                std::size_t parameters, MutableBytes memory) noexcept;

    [[nodiscard]] CodecType type() const noexcept { return type_; }
    /// The `model_id` of what it holds, or 0.
    [[nodiscard]] std::uint64_t held() const noexcept;
    void forget_held() noexcept;

    /// `form` is float32 or `type()`. Borrows `parameters` until the update has been sent. Returns
    /// false if it is to start from a model that it lacks.
    [[nodiscard]] bool begin_download(CodecType form, bool from_held,
                                      std::span<float> parameters) noexcept;
    /// Returns false if the body is too long.
    [[nodiscard]] bool write(Bytes piece) noexcept;
    /// Where `write` will put the rest of the body, if it copies that unchanged.
    [[nodiscard]] MutableBytes room() const noexcept {
        return sends_deltas(form_) ? MutableBytes() : whole_.room();
    }
    /// Whether the body was whole. The parameters are then the model that it holds.
    [[nodiscard]] bool end_download() noexcept;

    /// Keeps the residual of the last update if that was for round `counted_in`, or else drops it.
    void settle(std::uint32_t counted_in) noexcept;

    /// Differs between two answers to one task if their bytes do.
    [[nodiscard]] std::uint64_t update_digest() const noexcept;
    /// Leaves out the first `offset` bytes, to go on with a broken transfer.
    void begin_upload(std::uint32_t round, std::size_t offset) noexcept;
    /// The next run of bytes, valid until the next call; empty at the end.
    [[nodiscard]] Bytes next() noexcept;

private:
    struct Deltas;

    [[nodiscard]] Bytes encode_more() noexcept;

    CodecType type_ = CodecType::float32;
    CodecType form_ = CodecType::float32;
    std::span<float> parameters_;
    WeightDecoder whole_;
    std::size_t weights_sent_ = 0;
    std::size_t bytes_to_skip_ = 0;
    MutableBytes run_;
    Deltas* deltas_ = nullptr;
};

}  // namespace fedling
