#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <fedling/codec/level_model.hpp>
#include <fedling/spec/architecture.hpp>
#include <fedling/spec/bytes.hpp>
#include <fedling/spec/federation.hpp>

/// The change from one model to another as `int8` or `compact`: a step for each tensor, and a whole
/// number of steps, its level, for each weight. docs/codecs.md gives the bytes.
namespace fedling {

/// The upper half of a float: all of its range, and 8 significant bits.
using ShortFloat = std::uint16_t;

/// Walks through the weights, the biases and the running statistics of a model that `measure` has
/// accepted.
class TensorCursor {
public:
    explicit TensorCursor(const Architecture& architecture) noexcept : rest_(architecture) {}

    /// Moves to the next tensor, which starts at the present `end()`. There must be one.
    void advance() noexcept;
    [[nodiscard]] std::uint32_t end() const noexcept { return end_; }
    [[nodiscard]] std::uint32_t columns() const noexcept { return columns_; }
    /// They are not learnt, so they travel exactly, and a variance stays positive.
    [[nodiscard]] bool at_statistics() const noexcept { return at_statistics_; }

private:
    Architecture rest_;
    std::uint32_t end_ = 0;
    std::uint32_t columns_ = 0;
    std::uint32_t biases_ = 0;
    bool statistics_follow_ = false;
    bool at_statistics_ = false;
};

/// What a delta is made from. All of it is borrowed.
struct Change {
    Architecture architecture;
    std::span<const float> from;
    std::span<const float> to;
    /// What rounding took from earlier deltas, to be made up for in this one. May be empty.
    std::span<const ShortFloat> owed;
    /// Receives what this one still owes. May be empty, or the same as `owed`.
    std::span<ShortFloat> residual;
};

class DeltaEncoder {
public:
    /// The least room that `next` needs.
    static constexpr std::size_t least_output_bytes = 256;

    DeltaEncoder(const CodecSettings& settings, const Change& change) noexcept
        : settings_(settings), change_(change), tensors_(change.architecture) {}

    /// Writes the next run of bytes to `output`, and returns it; empty at the end. Weights that
    /// have been encoded are not read again.
    [[nodiscard]] Bytes next(MutableBytes output) noexcept;

private:
    struct Survey;

    [[nodiscard]] float owed(std::uint32_t index) const noexcept;
    [[nodiscard]] Survey survey() const noexcept;
    [[nodiscard]] float plan_compact(const Survey& tensor) noexcept;
    void begin_tensor() noexcept;
    int next_level() noexcept;
    void put_short(std::uint32_t bits) noexcept;

    CodecSettings settings_;
    Change change_;
    TensorCursor tensors_;
    std::uint32_t index_ = 0;
    float step_ = 0;
    float per_step_ = 0;
    bool repays_ = true;  // Whether this tensor makes up for what it owes.
    codec::RangeEncoder coder_;
    codec::LevelModel model_;
};

/// Adds deltas, one after another, to a model. The result has the same bits on every platform.
class DeltaDecoder {
public:
    /// Borrows the layers and `weights`, which mean nothing until `finish` has succeeded.
    DeltaDecoder(CodecType codec, const Architecture& architecture, std::span<float> weights,
                 std::uint32_t most_deltas = 1) noexcept
        : codec_(codec),
          architecture_(architecture),
          weights_(weights),
          deltas_left_(most_deltas),
          tensors_(architecture) {}

    /// Takes any bytes, split at any point.
    void write(Bytes piece) noexcept;
    /// Whether the bytes were whole, valid deltas, and not too many.
    [[nodiscard]] bool finish() noexcept;

private:
    void decode(bool to_the_end) noexcept;
    std::uint32_t take_short() noexcept;
    void begin_tensor() noexcept;

    CodecType codec_;
    Architecture architecture_;
    std::span<float> weights_;
    std::uint32_t deltas_left_;
    TensorCursor tensors_;
    std::uint32_t index_ = 0;
    float step_ = 0;
    bool damaged_ = false;
    codec::RangeDecoder coder_;
    codec::LevelModel model_;
    std::size_t buffered_ = 0;
    std::array<std::byte, 512> buffer_;
};

}  // namespace fedling
