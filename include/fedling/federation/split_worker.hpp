#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <fedling/federation/batches.hpp>
#include <fedling/federation/split_plan.hpp>
#include <fedling/nn/stage.hpp>
#include <fedling/nn/trainer.hpp>

namespace fedling {

/// A worker's turns of split learning, in place of `LocalTraining`. Give it to the protocol through
/// `WorkerHost::batches`. Call `begin` on `training_due`, and then `advance`, and again after each
/// `gradient_received`. Never allocates.
class SplitWorker final : public BatchSender {
public:
    /// Drops any earlier turn. Borrows all but the first two; `memory` has `plan.memory_bytes`.
    void begin(const SplitPlan& plan, const Turn& turn, std::span<float> parameters,
               MutableBytes memory, const SampleSource& samples,
               Executor* executor = nullptr) noexcept;

    /// Unless it is waiting, learns from the gradient and makes the next batch due.
    [[nodiscard]] Trainer::State advance() noexcept;
    [[nodiscard]] bool is_waiting() const noexcept { return step_ > Step::answered; }

    /// Of the latest epoch, as the leader has scored it.
    [[nodiscard]] const Score& score() const noexcept { return score_; }

private:
    enum class Step : std::uint8_t { starting, answered, due, sent, receiving };

    [[nodiscard]] std::optional<WithBody<message::Batch>> take_batch() noexcept override;
    void repeat() noexcept override;
    [[nodiscard]] bool begin_gradient(const message::Gradient& gradient) noexcept override;
    [[nodiscard]] bool write(Bytes piece) noexcept override;
    [[nodiscard]] bool end_gradient() noexcept override;

    void begin_epoch(std::uint32_t epoch) noexcept;
    /// These two return whether all values are finite.
    [[nodiscard]] bool learn() noexcept;
    [[nodiscard]] bool prepare_batch() noexcept;
    [[nodiscard]] Bytes read_rows() noexcept;
    [[nodiscard]] std::span<float> values() const noexcept {
        return buffer_.first(std::size_t{batch_.rows} * stage_->plan().outputs);
    }
    [[nodiscard]] std::size_t value_bytes() const noexcept;

    std::optional<Stage> stage_;
    Turn turn_;
    CodecType codec_ = CodecType::float32;
    Step step_ = Step::starting;
    const SampleSource* samples_ = nullptr;
    Permutation order_;
    std::span<float> inputs_;
    std::span<float> buffer_;  // The batch's body, and then its gradient.
    std::size_t body_bytes_ = 0;
    std::size_t received_bytes_ = 0;
    message::Batch batch_;
    message::Gradient gradient_;
    Score score_;
};

}  // namespace fedling
