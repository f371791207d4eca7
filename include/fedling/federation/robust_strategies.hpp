#pragma once

#include <fedling/federation/strategy.hpp>

/// Strategies that a minority of harmful workers cannot steer far. They count every worker once,
/// since a worker can lie about its rows too.
namespace fedling {

/// Holds all of a round's updates, and so chooses no more workers than it has room for. It sets
/// aside any change that is over twice the median length and also points against the ordinary ones:
/// merely bounded, such a change would still pull its way in every round.
class HoldingStrategy : public Strategy {
public:
    [[nodiscard]] static std::uint64_t memory_floats(std::uint64_t workers,
                                                     std::uint64_t parameters) noexcept {
        return workers * (parameters + 1) + parameters;
    }

    [[nodiscard]] std::size_t choose(const RoundPlan& plan,
                                     std::span<Candidate> candidates) noexcept override;
    void begin_round(std::span<const Candidate> /*chosen*/,
                     std::span<const float> /*model*/) noexcept override {
        held_ = 0;
    }
    void fold(const WorkerUpdate& update, std::span<float> model) noexcept override;
    void finish_round(std::span<float> model) noexcept final;

protected:
    /// Borrows `memory`.
    HoldingStrategy(std::size_t parameters, std::span<float> memory) noexcept;
    ~HoldingStrategy() = default;

    /// Adds to the model what it makes of the changes that remain.
    virtual void combine(std::span<float> model) noexcept = 0;

    [[nodiscard]] std::span<float> change(std::size_t index) const noexcept {
        return changes_.subspan(index * parameters_, parameters_);
    }
    /// Uses the scratch.
    [[nodiscard]] float median_length() const noexcept;
    /// Room for one number for each update that is held.
    [[nodiscard]] std::span<float> scratch() const noexcept { return scratch_.first(held_); }

private:
    void set_aside_opponents() noexcept;

    std::size_t parameters_;
    std::span<float> consensus_;
    std::span<float> scratch_;
    std::span<float> changes_;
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

private:
    void combine(std::span<float> model) noexcept override;

    float trim_;
};

/// The mean of the workers' changes, each first shortened to a greatest Euclidean length.
class NormClipping final : public HoldingStrategy {
public:
    /// A `limit` of 0 stands for the median length of each round's changes.
    NormClipping(float limit, std::size_t parameters, std::span<float> memory) noexcept
        : HoldingStrategy(parameters, memory), limit_(limit) {}

private:
    void combine(std::span<float> model) noexcept override;

    float limit_;
};

}  // namespace fedling
