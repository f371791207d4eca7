#include <fedling/codec/delta.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

namespace fedling {
namespace {

using codec::Interval;
using codec::LevelModel;

constexpr int step_bits = 16;
/// Steps in this range give no subnormal number, which some processors flush, and no overflow.
constexpr float least_step = 0x1p-60F;
constexpr float most_step = 0x1p20F;
/// Rounding to the nearest would leave a weight that has just moved on the brink of moving back.
constexpr float compact_rounding = 0.4F;

// A level times a step is exact, so adding it to a weight rounds once, fused or not.
static_assert(LevelModel::level_bits + 8 <= std::numeric_limits<float>::digits);

/// The most bytes for one weight, with its tensor's step and the start or end of the stream.
constexpr std::ptrdiff_t most_bytes_at_once =
    (step_bits + 2 * LevelModel::level_bits + 1) * Interval::bytes;
static_assert(most_bytes_at_once >= (2 * step_bits + 1) * Interval::bytes, "a statistic");
static_assert(most_bytes_at_once <= DeltaEncoder::least_output_bytes);

float widen(std::uint32_t short_float) noexcept {
    return std::bit_cast<float>(short_float << 16);
}

/// Rounds away from zero if `rounding` is 0xFFFF, and to the nearest if it is 0x8000.
ShortFloat shorten(float value, std::uint32_t rounding) noexcept {
    return static_cast<ShortFloat>((std::bit_cast<std::uint32_t>(value) + rounding) >> 16);
}

}  // namespace

void TensorCursor::advance() noexcept {
    std::uint32_t size = std::exchange(biases_, 0);
    at_statistics_ = size == 0 && std::exchange(statistics_follow_, false);
    if (at_statistics_) size = 2 * columns_;
    for (; size == 0; rest_.layers = rest_.layers.subspan(1)) {
        const Layer& layer = rest_.layers.front();
        const LayerSizes sizes = *measure(layer, rest_.input);
        rest_.input = sizes.output;
        columns_ = sizes.output.axes().back() * (layer.type == LayerType::lstm ? 4 : 1);
        size = sizes.weights;
        biases_ = sizes.biases;
        statistics_follow_ = sizes.statistics > 0;
    }
    end_ += size;
}

float DeltaEncoder::owed(std::uint32_t index) const noexcept {
    return change_.owed.empty() ? 0 : widen(change_.owed[index]);
}

/// The sizes of a tensor's change and of what it owes.
struct DeltaEncoder::Survey {
    float largest = 0;
    float squares = 0;
    float largest_owed = 0;
    float owed_squares = 0;
    float products = 0;
};

DeltaEncoder::Survey DeltaEncoder::survey() const noexcept {
    Survey tensor;
    for (std::uint32_t index = index_; index < tensors_.end(); ++index) {
        const float change = change_.to[index] - change_.from[index];
        const float debt = owed(index);
        tensor.largest = std::max(tensor.largest, std::abs(change));
        tensor.squares += change * change;
        tensor.largest_owed = std::max(tensor.largest_owed, std::abs(debt));
        tensor.owed_squares += debt * debt;
        tensor.products += change * debt;
    }
    return tensor;
}

/// Decides whether the tensor repays, and returns its step.
float DeltaEncoder::plan_compact(const Survey& tensor) noexcept {
    const auto size = static_cast<float>(tensors_.end() - index_);
    const float typical = std::sqrt(tensor.squares / size);
    const float typical_owed = std::sqrt(tensor.owed_squares / size);
    // A small tensor matters as much as a large one, and its bits cost little.
    const float share = size / static_cast<float>(change_.to.size());
    const float multiple = settings_.step * std::max(std::sqrt(share), 0.125F);

    // Training that undoes much of the rounding in one round asks for the residual a second time.
    // Coarse steps would then overshoot by more in each round, so they start afresh. The limit is
    // above what comes of a slow drift alone, which is more with coarser steps.
    const float most_correlation = 0.24F + settings_.step / 60;
    repays_ = multiple <= 1 || tensor.products / size <= most_correlation * typical * typical_owed;
    if (!repays_) return typical;

    // They grow slowly enough for that to show in time. The residual tells what the last one was.
    constexpr float growth = 1.3F;
    const float last_step = tensor.largest_owed / (1 - compact_rounding);
    const float step = std::min(multiple * typical, std::max(growth * last_step, typical));
    // This keeps the levels small once the tensor has stopped changing.
    return std::max(step, typical_owed);
}

void DeltaEncoder::put_short(std::uint32_t bits) noexcept {
    if (settings_.type == CodecType::int8) {
        *coder_.output++ = static_cast<std::byte>(bits);
        *coder_.output++ = static_cast<std::byte>(bits >> 8);
    } else {
        codec::code_plainly(coder_, bits & 0xFFFF, step_bits);
    }
}

void DeltaEncoder::begin_tensor() noexcept {
    tensors_.advance();
    if (tensors_.at_statistics()) return;
    const Survey tensor = survey();
    float ideal = most_step;
    if (std::isfinite(tensor.squares)) {
        const bool is_int8 = settings_.type == CodecType::int8;
        ideal = is_int8 ? tensor.largest / INT8_MAX : plan_compact(tensor);
    }
    const ShortFloat step =
        shorten(ideal < most_step ? std::max(ideal, least_step) : most_step, 0xFFFF);
    step_ = widen(step);
    per_step_ = 1 / step_;
    put_short(step);
    if (settings_.type == CodecType::compact) model_.begin_tensor(tensors_.columns());
}

int DeltaEncoder::next_level() noexcept {
    const bool is_int8 = settings_.type == CodecType::int8;
    const float wanted = change_.to[index_] - change_.from[index_] + (repays_ ? owed(index_) : 0);
    const float steps = std::abs(wanted) * per_step_ + (is_int8 ? 0.5F : compact_rounding);
    // In this order, NaN gives the largest level, for which the receiver refuses the result.
    const float largest = is_int8 ? INT8_MAX : LevelModel::largest_level;
    const int level = static_cast<int>(std::min(largest, steps)) * (wanted < 0 ? -1 : 1);
    if (!change_.residual.empty()) {
        change_.residual[index_] = shorten(wanted - static_cast<float>(level) * step_, 0x8000);
    }
    ++index_;
    return level;
}

Bytes DeltaEncoder::next(MutableBytes output) noexcept {
    const bool is_int8 = settings_.type == CodecType::int8;
    const std::byte* const last_start = output.data() + output.size() - most_bytes_at_once;
    coder_.output = output.data();
    while (index_ < change_.to.size() && coder_.output <= last_start) {
        if (index_ == tensors_.end()) begin_tensor();
        if (tensors_.at_statistics()) {
            if (!change_.residual.empty()) change_.residual[index_] = 0;
            const auto bits = std::bit_cast<std::uint32_t>(change_.to[index_++]);
            put_short(bits);
            put_short(bits >> 16);
        } else if (is_int8) {
            *coder_.output++ = static_cast<std::byte>(next_level());
        } else {
            model_.code(coder_, next_level());
        }
        if (!is_int8 && index_ == change_.to.size()) coder_.finish();
    }
    return {output.data(), coder_.output};
}

void DeltaDecoder::write(Bytes piece) noexcept {
    while (!piece.empty() && !damaged_) {
        const std::size_t count = std::min(piece.size(), buffer_.size() - buffered_);
        std::copy_n(piece.begin(), count, buffer_.begin() + buffered_);
        piece = piece.subspan(count);
        buffered_ += count;
        decode(false);
    }
}

bool DeltaDecoder::finish() noexcept {
    decode(true);
    return !damaged_;
}

std::uint32_t DeltaDecoder::take_short() noexcept {
    if (codec_ == CodecType::compact) return codec::code_plainly(coder_, 0, step_bits);
    const std::uint32_t low = coder_.next_byte();
    return low | std::uint32_t{coder_.next_byte()} << 8;
}

void DeltaDecoder::begin_tensor() noexcept {
    if (index_ == 0) {
        damaged_ = deltas_left_-- == 0;
        tensors_ = TensorCursor(architecture_);
        std::construct_at(&model_);  // A temporary one would not fit on a board's stack.
        if (codec_ == CodecType::compact) coder_.begin();
    }
    tensors_.advance();
    if (tensors_.at_statistics()) return;
    step_ = widen(take_short());
    if (codec_ == CodecType::compact) model_.begin_tensor(tensors_.columns());
    if (std::isnan(step_) || step_ < least_step || step_ > most_step) damaged_ = true;
}

/// Until the end, it starts on a weight only when all of its bytes must be there.
void DeltaDecoder::decode(bool to_the_end) noexcept {
    coder_.input = buffer_.data();
    coder_.end = buffer_.data() + buffered_;
    const auto can_go_on = [&] {
        const std::ptrdiff_t left = coder_.end - coder_.input;
        return to_the_end ? left > 0 || index_ > 0 : left >= most_bytes_at_once;
    };
    while (!damaged_ && can_go_on()) {
        if (index_ == 0 || index_ == tensors_.end()) begin_tensor();
        if (tensors_.at_statistics()) {
            const std::uint32_t low = take_short();
            weights_[index_] = std::bit_cast<float>(low | take_short() << 16);
        } else {
            const int level = codec_ == CodecType::int8
                                  ? static_cast<std::int8_t>(coder_.next_byte())
                                  : model_.code(coder_, 0);
            if (level != 0) weights_[index_] += static_cast<float>(level) * step_;
        }
        if (++index_ == weights_.size()) index_ = 0;
        if (coder_.ran_dry) damaged_ = true;
    }
    buffered_ = coder_.end - coder_.input;
    std::memmove(buffer_.data(), coder_.input, buffered_);
}

}  // namespace fedling
