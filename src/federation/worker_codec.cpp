#include <fedling/federation/worker_codec.hpp>

#include <algorithm>
#include <new>
#include <utility>
#include <variant>

#include <fedling/codec/delta.hpp>
#include <fedling/federation/carver.hpp>

#include "federation/model_id.hpp"

namespace fedling {
namespace {

/// Each run of bytes costs a message header.
constexpr std::size_t run_bytes = 768;
/// A fixed number, so that a PC can tell what a board needs.
constexpr std::size_t deltas_bytes = 2048;

std::size_t residuals_for(CodecType codec, std::size_t parameters) noexcept {
    return codec == CodecType::compact ? parameters : 0;
}

}  // namespace

struct WorkerCodec::Deltas {
    CodecSettings settings;
    Architecture architecture;
    std::span<float> model;
    std::span<ShortFloat> owed;     // After the last update that the leader counted.
    std::span<ShortFloat> pending;  // After that of `pending_round`, unless that is 0.
    std::uint64_t held = 0;
    std::uint32_t upload_round = 0;
    std::uint32_t pending_round = 0;
    bool owes = false;
    std::variant<std::monostate, DeltaDecoder, DeltaEncoder> coder;
};

std::size_t WorkerCodec::memory_bytes(CodecType codec, std::size_t parameters) noexcept {
    if (!sends_deltas(codec)) return codec == CodecType::float16 ? run_bytes : 0;
    return run_bytes + deltas_bytes + parameters * sizeof(float) +
           2 * residuals_for(codec, parameters) * sizeof(ShortFloat);
}

WorkerCodec::WorkerCodec(const CodecSettings& settings, const Architecture& architecture,
                         std::size_t parameters, MutableBytes memory) noexcept
    : type_(settings.type) {
    static_assert(sizeof(Deltas) <= deltas_bytes && run_bytes >= DeltaEncoder::least_output_bytes);
    Carver carver(memory);
    run_ = carver.take<std::byte>(run_bytes);
    if (!sends_deltas(type_)) return;
    // Initialising it by value would go through a copy that is too large for a board's stack.
    deltas_ = new (carver.take<Deltas>(1).data()) Deltas;
    deltas_->settings = settings;
    deltas_->architecture = architecture;
    deltas_->model = carver.take<float>(parameters);
    deltas_->owed = carver.take<ShortFloat>(residuals_for(type_, parameters));
    deltas_->pending = carver.take<ShortFloat>(deltas_->owed.size());
}

std::uint64_t WorkerCodec::held() const noexcept {
    return deltas_ == nullptr ? 0 : deltas_->held;
}

void WorkerCodec::forget_held() noexcept {
    if (deltas_ != nullptr) deltas_->held = 0;
}

bool WorkerCodec::begin_download(CodecType form, bool from_held,
                                 std::span<float> parameters) noexcept {
    if (from_held && (held() == 0 || !sends_deltas(form))) return false;
    form_ = form;
    parameters_ = parameters;
    whole_ = WeightDecoder(form, parameters);
    if (!sends_deltas(form)) return true;
    // The held model stays as it is until the new one is whole, since a body can be withdrawn.
    if (from_held) {
        std::copy(deltas_->model.begin(), deltas_->model.end(), parameters.begin());
    } else {
        std::fill(parameters.begin(), parameters.end(), 0.0F);
    }
    deltas_->coder.emplace<DeltaDecoder>(form, deltas_->architecture, parameters, UINT32_MAX);
    return true;
}

bool WorkerCodec::write(Bytes piece) noexcept {
    if (!sends_deltas(form_)) return whole_.write(piece);
    std::get_if<DeltaDecoder>(&deltas_->coder)->write(piece);
    return true;
}

bool WorkerCodec::end_download() noexcept {
    const bool whole = sends_deltas(form_) ? std::get_if<DeltaDecoder>(&deltas_->coder)->finish()
                                           : whole_.complete();
    if (whole && deltas_ != nullptr) {
        std::copy(parameters_.begin(), parameters_.end(), deltas_->model.begin());
        deltas_->held = model_id(parameters_);
    }
    return whole;
}

void WorkerCodec::settle(std::uint32_t counted_in) noexcept {
    if (deltas_ == nullptr) return;
    if (std::exchange(deltas_->pending_round, 0) != counted_in || counted_in == 0) return;
    std::swap(deltas_->owed, deltas_->pending);
    deltas_->owes = true;
}

std::uint64_t WorkerCodec::update_digest() const noexcept {
    auto seed = static_cast<std::uint64_t>(type_);
    if (deltas_ != nullptr && deltas_->owes) seed = digest(std::as_bytes(deltas_->owed), seed);
    return digest(std::as_bytes(parameters_), seed);
}

void WorkerCodec::begin_upload(std::uint32_t round, std::size_t offset) noexcept {
    weights_sent_ = 0;
    bytes_to_skip_ = offset;
    if (deltas_ == nullptr) return;
    deltas_->upload_round = round;
    deltas_->coder.emplace<DeltaEncoder>(
        deltas_->settings, Change{.architecture = deltas_->architecture,
                                  .from = deltas_->model,
                                  .to = parameters_,
                                  .owed = deltas_->owes ? deltas_->owed : std::span<ShortFloat>(),
                                  .residual = deltas_->pending});
}

Bytes WorkerCodec::encode_more() noexcept {
    if (deltas_ != nullptr) {
        const Bytes run = std::get_if<DeltaEncoder>(&deltas_->coder)->next(run_);
        if (run.empty()) deltas_->pending_round = deltas_->upload_round;
        return run;
    }
    const std::span<const float> rest = parameters_.subspan(weights_sent_);
    const bool halves = type_ == CodecType::float16;
    const Bytes run = halves ? encode_halves(rest, run_) : std::as_bytes(rest);
    weights_sent_ += halves ? run.size() / half_bytes : rest.size();
    return run;
}

Bytes WorkerCodec::next() noexcept {
    Bytes run = encode_more();
    for (; !run.empty() && run.size() <= bytes_to_skip_; run = encode_more()) {
        bytes_to_skip_ -= run.size();
    }
    return run.empty() ? run : run.subspan(std::exchange(bytes_to_skip_, 0));
}

}  // namespace fedling
