#pragma once

#include <fedling/federation/strategy.hpp>

/// Strategies that a minority of harmful workers cannot steer far. They count every worker once,
/// since a worker can lie about its rows too.
namespace fedling {

/// Holds all of a round's updates, and so chooses no more workers than it has room for.
class HoldingStrategy : public Strategy {
public:
    [[nodiscard]] static std::uint64_t memory_floats(std::uint64_t workers,
                                                     std::uint64_t parameters) noexcept {
        return workers * (parameters + 1);
    }

    [[nodiscard]] std::size_t choose(const RoundPlan& plan,
                                     std::span<Candidate> candidates) noexcept override;
    void begin_round(std::span<const Candidate> /*chosen*/,
                     std::span<const float> /*model*/) noexcept override {
        held_ = 0;
    }
    void fold(const WorkerUpdate& update, std::span<float> model) noexcept override;

protected:
    /// Borrows `memory`.
    HoldingStrategy(std::size_t parameters, std::span<float> memory) noexcept;
    ~HoldingStrategy() = default;

    [[nodiscard]] std::span<float> update(std::size_t index) const noexcept {
        return updates_.subspan(index * parameters_, parameters_);
    }
    /// Room for one number for each update that is held.
    [[nodiscard]] std::span<float> scratch() const noexcept { return scratch_.first(held_); }

private:
    std::size_t parameters_;
    std::span<float> scratch_;
    std::span<float> updates_;
    std::size_t held_ = 0;
};

/// For each weight, the mean of the workers' values without the highest and the lowest.
class TrimmedMean final : public HoldingStrategy {
public:
    /// Leaves the middle value, or the middle two.
    static constexpr float median = 0.5F;

    /// `trim` is the share to leave out at each end, rounded up.
    TrimmedMean(float trim, std::size_t parameters, std::span<float> memory) noexcept
        : HoldingStrategy(parameters, memory), trim_(trim) {}

    [[nodiscard]] Order order() const noexcept override { return Order::any; }
    void finish_round(std::span<float> model) noexcept override;

private:
    float trim_;
};

/// The mean of the workers' changes, each first shortened to a greatest Euclidean length.
class NormClipping final : public HoldingStrategy {
public:
    /// A `limit` of 0 stands for the median length of each round's changes.
    NormClipping(float limit, std::size_t parameters, std::span<float> memory) noexcept
        : HoldingStrategy(parameters, memory), limit_(limit) {}

    void finish_round(std::span<float> model) noexcept override;

private:
    float limit_;
};

}  // namespace fedling
