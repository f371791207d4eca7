#include <fedling/federation/leader_codec.hpp>

#include <algorithm>
#include <array>
#include <memory>

#include <fedling/codec/delta.hpp>

#include "federation/model_id.hpp"

namespace fedling {
namespace {

/// About four bits for each weight of a random model.
constexpr float first_step = 0.25F;

}  // namespace

/// These are too large for a board's stack.
struct LeaderCodec::Coders {
    std::optional<DeltaEncoder> encoder;
    std::optional<DeltaDecoder> decoder;
    std::array<std::byte, 2 * DeltaEncoder::least_output_bytes> run;
};

LeaderCodec::LeaderCodec(Carver& memory, const CodecSettings& settings,
                         const Architecture& architecture, std::span<float> model) noexcept
    : settings_(settings), architecture_(architecture), model_(model) {
    if (settings.type == CodecType::float32) return;
    const std::size_t parameters = measure(architecture)->parameters;
    decoded_ = memory.take<float>(parameters);
    if (settings.type == CodecType::float16) {
        halves_ = memory.take<std::byte>(parameters * half_bytes);
        return;
    }
    shared_ = memory.take<float>(parameters);
    residual_ = memory.take<ShortFloat>(settings.type == CodecType::compact ? parameters : 0);
    coders_ = memory.take<Coders>(1);
    std::uninitialized_default_construct(coders_.begin(), coders_.end());
    log_.emplace(memory, max_encoded_bytes(parameters));
}

void LeaderCodec::start(bool is_random) noexcept {
    if (!log_) {
        share();
        return;
    }
    if (!restored_) std::fill(residual_.begin(), residual_.end(), 0);
    if (is_random && !restored_) {
        std::fill(shared_.begin(), shared_.end(), 0.0F);
        add_delta({settings_.type, first_step}, {});
    } else {
        std::copy(model_.begin(), model_.end(), shared_.begin());
    }
    shared_id_ = model_id(model_);
}

bool LeaderCodec::share() noexcept {
    if (settings_.type == CodecType::float32 || model_id(model_) == shared_id_) return false;
    if (log_) {
        add_delta(settings_, residual_);
    } else {
        const Bytes halves = encode_halves(model_, halves_);
        static_cast<void>(WeightDecoder(CodecType::float16, model_).write(halves));
    }
    shared_id_ = model_id(model_);
    return true;
}

void LeaderCodec::pass_on(std::uint64_t base, Bytes deltas) noexcept {
    if (!log_ || model_id(model_) == shared_id_) return;
    if (base != shared_id_ || deltas.empty()) log_->clear();
    if (!deltas.empty()) {
        log_->begin(base);
        log_->append(deltas);
    }
    std::copy(model_.begin(), model_.end(), shared_.begin());
    std::fill(residual_.begin(), residual_.end(), 0);
    shared_id_ = model_id(model_);
}

/// The leader's model comes out of the same decoder as each worker's, so they cannot differ.
void LeaderCodec::add_delta(const CodecSettings& settings,
                            std::span<ShortFloat> residual) noexcept {
    auto& [encoder, decoder, buffer] = coders_.front();
    encoder.emplace(settings, Change{architecture_, shared_, model_, residual, residual});
    decoder.emplace(settings.type, architecture_, shared_);
    log_->begin(shared_id_);
    for (Bytes run; !(run = encoder->next(buffer)).empty();) {
        log_->append(run);
        decoder->write(run);
    }
    const bool whole = decoder->finish();
    FEDLING_ASSERT(whole);
    std::copy(shared_.begin(), shared_.end(), model_.begin());
}

LeaderCodec::Download LeaderCodec::download(CodecType codec, std::uint64_t held) const noexcept {
    if (codec == settings_.type && codec == CodecType::float16) return {codec, false, halves_};
    if (codec == settings_.type && log_) {
        if (held == shared_id_) return {codec, true, {}};
        for (const std::uint64_t base : {held, std::uint64_t{0}}) {
            if (const auto deltas = log_->since(base)) return {codec, base != 0, *deltas};
        }
    }
    return {.bytes = std::as_bytes(model_)};
}

std::optional<std::span<const float>> LeaderCodec::decode(CodecType form, Bytes update) noexcept {
    if (form == CodecType::float32) return view_weights(update, model_.size());
    if (form != settings_.type || update.empty()) return std::nullopt;
    if (form == CodecType::float16) {
        WeightDecoder decoder(form, decoded_);
        if (!decoder.write(update) || !decoder.complete()) return std::nullopt;
    } else {
        std::copy(shared_.begin(), shared_.end(), decoded_.begin());
        DeltaDecoder& decoder = coders_.front().decoder.emplace(form, architecture_, decoded_);
        decoder.write(update);
        if (!decoder.finish()) return std::nullopt;
    }
    return decoded_;
}

void LeaderCodec::save(ByteWriter& writer) const noexcept {
    if (!log_) return;
    writer.write_bytes(std::as_bytes(residual_));
    log_->save(writer);
}

bool LeaderCodec::restore(Bytes state) noexcept {
    if (!log_) return state.empty();
    ByteReader reader(state);
    const Bytes residual = reader.read_bytes(residual_.size_bytes());
    std::copy(residual.begin(), residual.end(), std::as_writable_bytes(residual_).begin());
    log_->restore(reader);
    restored_ = true;
    return reader.ok() && reader.rest().empty();
}

}  // namespace fedling
