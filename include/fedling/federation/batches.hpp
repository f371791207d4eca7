#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <fedling/federation/messages.hpp>
#include <fedling/federation/strategy.hpp>

/// All that the protocols know of split learning. `SplitWorker` and `SplitLeader` implement it, so
/// firmware that makes neither links none of their code.
namespace fedling {

/// The layers that a job's workers hold.
[[nodiscard]] constexpr Architecture workers_part(const Architecture& whole,
                                                  const SplitSettings& split) noexcept {
    return split.cut == 0 ? whole : Architecture{whole.input, whole.layers.first(split.cut)};
}

/// Whether the cut, which may have come from anywhere, leaves each end some parameters.
[[nodiscard]] bool can_cut(const Architecture& whole, const SplitSettings& split) noexcept;

/// A message and its body, which is borrowed.
template <typename Message>
struct WithBody {
    Message message;
    Bytes body;
};

/// A worker's end of the batches. Each `bool` is false for what is damaged or out of turn.
class BatchSender {
public:
    /// The batch that is due, once. Its `task` is left to the caller.
    [[nodiscard]] virtual std::optional<WithBody<message::Batch>> take_batch() noexcept = 0;
    /// For a new connection: makes the batch that awaits its gradient due again.
    virtual void repeat() noexcept = 0;

    [[nodiscard]] virtual bool begin_gradient(const message::Gradient& gradient) noexcept = 0;
    [[nodiscard]] virtual bool write(Bytes piece) noexcept = 0;
    [[nodiscard]] virtual bool end_gradient() noexcept = 0;

protected:
    ~BatchSender() = default;
};

/// A leader's end of the batches. It serves one worker's turn at a time.
class BatchReceiver {
public:
    enum class Outcome : std::uint8_t { answered, malformed, diverged };

    /// Forgets whatever an unfinished turn has taught the leader's layers.
    virtual void begin_turn(WorkerId worker, const message::Job& job,
                            const message::Task& task) noexcept = 0;
    [[nodiscard]] virtual bool is_turn_of(WorkerId worker, std::uint64_t task) const noexcept = 0;
    /// Whether it has answered a batch of this turn.
    [[nodiscard]] virtual bool has_learnt() const noexcept = 0;

    /// `rows` are the worker's in all. Returns false if the batch is out of turn.
    [[nodiscard]] virtual bool begin_batch(const message::Batch& batch,
                                           std::uint32_t rows) noexcept = 0;
    /// Returns false if the body is too long.
    [[nodiscard]] virtual bool write(Bytes piece) noexcept = 0;
    /// Trains the leader's layers on the batch.
    [[nodiscard]] virtual Outcome end_batch() noexcept = 0;
    [[nodiscard]] virtual WithBody<message::Gradient> answer() const noexcept = 0;

    /// Adds bytes that have moved, either way, and returns how far the turn has come.
    [[nodiscard]] virtual std::uint64_t progress_after(std::size_t bytes) noexcept = 0;
    /// Judges the leader's half of the turn that `update` ends.
    [[nodiscard]] virtual std::optional<Rejection> check_turn(
        const message::Update& update) noexcept = 0;

protected:
    ~BatchReceiver() = default;
};

}  // namespace fedling
