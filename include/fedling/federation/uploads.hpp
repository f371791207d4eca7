#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <fedling/federation/index_queue.hpp>
#include <fedling/federation/leader_codec.hpp>
#include <fedling/federation/messages.hpp>
#include <fedling/federation/strategy.hpp>
#include <fedling/federation/upload_store.hpp>

namespace fedling {

/// The updates on their way to a leader: who waits for room, and how much of each has come. An
/// update outlasts the connection that began it. Its key in the store is the worker's number.
class Uploads {
public:
    /// How long updates wait for one to be released before their need counts as urgent.
    static constexpr Milliseconds patience = 100;

    Uploads(Carver& memory, std::uint32_t workers, UploadStore* store, LeaderCodec* codec) noexcept;

    /// Call it for each worker before any of the functions below.
    void introduce(WorkerId worker) noexcept;

    /// Notes an update's header. What has come so far is kept if it is of the same weights.
    void announce(WorkerId worker, const message::Update& header) noexcept;
    /// Queues an announced update for `next_granted`.
    void request_room(WorkerId worker) noexcept;
    /// A waiting worker for whose update there is now room.
    [[nodiscard]] std::optional<WorkerId> next_granted() noexcept;
    /// Prepares for bytes from `offset` on. Returns false if there is no room, or would be a gap.
    [[nodiscard]] bool open(WorkerId worker, std::uint32_t offset) noexcept;
    /// Returns false if the update is now too long.
    [[nodiscard]] bool append(WorkerId worker, Bytes piece) noexcept;
    /// Where the store will put the rest of an open update, if that is in memory.
    [[nodiscard]] MutableBytes room(WorkerId worker) noexcept;
    /// Judges an update that has ended.
    [[nodiscard]] std::optional<Rejection> check(WorkerId worker) noexcept;
    /// Of an update that has ended, if it decodes. Valid until the next call.
    [[nodiscard]] std::optional<std::span<const float>> weights(WorkerId worker) noexcept;
    /// The worker no longer waits, but what it has sent is kept.
    void suspend(WorkerId worker) noexcept { uploads_[worker].waiting = false; }
    void discard(WorkerId worker) noexcept;

    /// Counts bytes that the leader has moved, in either direction and for any worker.
    void note_traffic(std::size_t bytes) noexcept { traffic_bytes_ += bytes; }
    void pass(Milliseconds time) noexcept;

    [[nodiscard]] bool is_waiting(WorkerId worker) const noexcept {
        return uploads_[worker].waiting;
    }
    [[nodiscard]] std::uint32_t received(WorkerId worker) const noexcept {
        return uploads_[worker].received;
    }
    [[nodiscard]] const message::Update& header(WorkerId worker) const noexcept {
        return uploads_[worker].header;
    }

private:
    struct Upload {
        message::Update header;
        std::uint32_t received = 0;
        bool waiting = false;
        bool has_room = false;
    };

    bool make_room(WorkerId worker, bool urgent) noexcept;

    UploadStore* store_;
    LeaderCodec* codec_;
    std::span<Upload> uploads_;
    IndexQueue queue_;
    Milliseconds stalled_for_ = 0;
    std::uint64_t traffic_bytes_ = 0;  // Since time last passed.
    // The update that the codec decoded last, so that checking and folding it take one decoding.
    std::optional<WorkerId> decoded_for_;
    std::span<const float> decoded_;
};

/// Why a model is unfit to use, if it is: `not_finite` or `out_of_range`.
[[nodiscard]] std::optional<Rejection> check_weights(std::span<const float> weights) noexcept;

}  // namespace fedling
