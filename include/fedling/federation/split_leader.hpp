#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <fedling/federation/batches.hpp>
#include <fedling/federation/split_plan.hpp>
#include <fedling/nn/stage.hpp>

namespace fedling {

/// A leader's half of split learning: give it to the protocol as the strategy, and as
/// `LeaderConfig::split`. It trains a copy of its layers, and keeps that only with the worker's
/// update, so the model is always that of a whole number of turns. Never allocates.
class SplitLeader final : public Strategy, public BatchReceiver {
public:
    /// Borrows all but the plan. `model` is the whole one, and `memory` has `plan.memory_bytes`.
    SplitLeader(const SplitPlan& plan, std::span<float> model, MutableBytes memory,
                bool is_regression, Executor* executor = nullptr) noexcept;

    [[nodiscard]] Order order() const noexcept override { return Order::turns; }
    void fold(const WorkerUpdate& update, std::span<float> model) noexcept override;

private:
    enum class Step : std::uint8_t { waiting, receiving, answered, asked_again };

    void begin_turn(WorkerId worker, const message::Job& job,
                    const message::Task& task) noexcept override;
    [[nodiscard]] bool is_turn_of(WorkerId worker, std::uint64_t task) const noexcept override {
        return stage_ && worker == worker_ && task == answer_.task;
    }
    [[nodiscard]] bool has_learnt() const noexcept override { return batches_ > 0; }
    [[nodiscard]] bool begin_batch(const message::Batch& batch,
                                   std::uint32_t rows) noexcept override;
    [[nodiscard]] bool write(Bytes piece) noexcept override;
    [[nodiscard]] Outcome end_batch() noexcept override;
    [[nodiscard]] WithBody<message::Gradient> answer() const noexcept override;
    [[nodiscard]] std::uint64_t progress_after(std::size_t bytes) noexcept override;
    [[nodiscard]] std::optional<Rejection> check_turn(
        const message::Update& update) noexcept override;

    [[nodiscard]] std::span<float> values() const noexcept {
        return buffer_.first(std::size_t{batch_.rows} * plan_.width);
    }
    [[nodiscard]] std::size_t value_bytes() const noexcept;
    [[nodiscard]] std::size_t body_bytes() const noexcept;
    /// Nothing, if a label is no class of the model's.
    [[nodiscard]] std::optional<BatchTargets> read_targets() noexcept;
    /// Returns whether all values are finite.
    [[nodiscard]] bool learn(const BatchTargets& targets) noexcept;

    SplitPlan plan_;
    bool is_regression_;
    Executor* executor_;
    std::span<float> kept_;
    MutableBytes arena_;
    std::span<float> trained_;
    std::span<float> buffer_;  // A batch's body, and then its gradient.
    std::span<std::uint32_t> labels_;
    std::span<float> targets_;

    std::optional<Stage> stage_;  // During a turn.
    WorkerId worker_ = 0;
    Turn turn_;
    Step step_ = Step::waiting;
    message::Batch batch_;
    message::Gradient answer_;
    std::size_t received_bytes_ = 0;
    std::uint64_t batches_ = 0;
    std::uint64_t progress_ = 0;
};

}  // namespace fedling
