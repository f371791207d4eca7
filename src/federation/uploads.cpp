#include <fedling/federation/uploads.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <utility>

namespace fedling {

std::optional<Rejection> check_weights(std::span<const float> weights) noexcept {
    // Magnitudes order as their bits do, with the infinities and NaNs last. With no branch and no
    // comparison of floats, this loop vectorises.
    constexpr auto bound = std::bit_cast<std::int32_t>(limits::weight);
    std::int32_t excess = 0;
    for (const float weight : weights) {
        excess |= bound - (std::bit_cast<std::int32_t>(weight) & INT32_MAX);
    }
    if (excess >= 0) return std::nullopt;
    const auto is_finite = [](float weight) { return std::isfinite(weight); };
    return std::all_of(weights.begin(), weights.end(), is_finite) ? Rejection::out_of_range
                                                                  : Rejection::not_finite;
}

Uploads::Uploads(Carver& memory, std::uint32_t workers, UploadStore* store,
                 LeaderCodec* codec) noexcept
    : store_(store),
      codec_(codec),
      uploads_(memory.take<Upload>(workers)),
      queue_(memory, workers) {}

void Uploads::introduce(WorkerId worker) noexcept {
    std::construct_at(&uploads_[worker]);
}

void Uploads::announce(WorkerId worker, const message::Update& header) noexcept {
    Upload& upload = uploads_[worker];
    if (header.digest != upload.header.digest) upload.received = 0;
    upload.header = header;
}

void Uploads::request_room(WorkerId worker) noexcept {
    uploads_[worker].waiting = true;
    queue_.push(worker);
}

bool Uploads::make_room(WorkerId worker, bool urgent) noexcept {
    bool& has_room = uploads_[worker].has_room;
    has_room = has_room || store_->reserve(worker, codec_->max_update_bytes(), urgent);
    return has_room;
}

std::optional<WorkerId> Uploads::next_granted() noexcept {
    while (!queue_.empty() && !is_waiting(queue_.front())) queue_.pop();
    if (queue_.empty() || !make_room(queue_.front(), stalled_for_ > patience)) return std::nullopt;
    suspend(queue_.front());
    return queue_.pop();
}

bool Uploads::open(WorkerId worker, std::uint32_t offset) noexcept {
    if (offset > received(worker) || !make_room(worker, true)) return false;
    suspend(worker);
    uploads_[worker].received = offset;
    return true;
}

bool Uploads::append(WorkerId worker, Bytes piece) noexcept {
    std::uint32_t& received = uploads_[worker].received;
    if (piece.size() > codec_->max_update_bytes() - received) return false;
    store_->write(worker, received, piece);
    received += static_cast<std::uint32_t>(piece.size());
    return true;
}

MutableBytes Uploads::room(WorkerId worker) noexcept {
    const MutableBytes memory = store_->memory_of(worker);
    return memory.empty() ? memory : memory.subspan(received(worker));
}

std::optional<Rejection> Uploads::check(WorkerId worker) noexcept {
    const auto values = weights(worker);
    return values ? check_weights(*values) : Rejection::wrong_size;
}

std::optional<std::span<const float>> Uploads::weights(WorkerId worker) noexcept {
    if (decoded_for_ == worker) return decoded_;
    const CodecType form = header(worker).codec;
    const auto values = codec_->decode(form, store_->load(worker, received(worker)));
    decoded_for_.reset();
    // Float32 is only a view of the store's memory, which its next call may take back.
    if (values && form != CodecType::float32) {
        decoded_for_ = worker;
        decoded_ = *values;
    }
    return values;
}

void Uploads::pass(Milliseconds time) noexcept {
    // Updates that wait while the leader moves this much are held up by it, not by a slow link,
    // and letting more in would only add to its work.
    constexpr std::uint64_t busy_bytes_per_ms = 50'000;
    const bool busy = std::exchange(traffic_bytes_, 0) > busy_bytes_per_ms * time;
    stalled_for_ = queue_.empty() || busy ? 0 : stalled_for_ + time;
}

void Uploads::discard(WorkerId worker) noexcept {
    Upload& upload = uploads_[worker];
    if (upload.has_room) {
        store_->release(worker);
        stalled_for_ = 0;
    }
    if (decoded_for_ == worker) decoded_for_.reset();
    upload = {.header = upload.header};
}

}  // namespace fedling
