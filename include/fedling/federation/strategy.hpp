#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <fedling/spec/bytes.hpp>

namespace fedling {

/// A worker's place in the leader's roster. It differs from run to run; names do not.
using WorkerId = std::uint32_t;

/// A worker that a round can use.
struct Candidate {
    std::string_view name;
    std::uint32_t rows = 0;
    WorkerId id = 0;
};

struct RoundPlan {
    std::uint32_t round = 0;        ///< From 1.
    std::uint64_t seed = 0;         ///< Follows from the job's seed and the round.
    std::uint32_t sample_size = 0;  ///< What `federation.fraction` asks for; at least one.
};

/// One worker's result, whole and checked: every weight is finite and within `limits::weight`.
struct WorkerUpdate {
    std::string_view name;
    std::uint32_t examples = 0;  ///< From 1 up to the candidate's rows.
    float loss = 0;
    std::span<const float> weights;  ///< Valid only during `fold`.
};

/// Chooses each round's workers and combines their results. It is arithmetic only: the leader does
/// the waiting, the retries and the checks.
class Strategy {
public:
    enum class Order : std::uint8_t {
        by_name,  ///< Early updates wait for their turn, so that timing cannot change the model.
        any,      ///< Updates are folded as they come. For a result that order cannot affect.
        turns,    ///< Workers train one after another, each from the model as `fold` left it.
    };

    [[nodiscard]] virtual Order order() const noexcept { return Order::by_name; }

    /// Moves the workers for this round to the front of `candidates`, which come in name order, and
    /// returns how many they are. By default, a seeded sample of `plan.sample_size`.
    [[nodiscard]] virtual std::size_t choose(const RoundPlan& plan,
                                             std::span<Candidate> candidates) noexcept;

    /// A round that misses its quorum begins again, without `finish_round` in between. With
    /// `Order::turns` it keeps the model, and those already folded get no second turn.
    virtual void begin_round(std::span<const Candidate> /*chosen*/,
                             std::span<const float> /*model*/) noexcept {}

    /// Change `model` here only with `Order::turns`: otherwise it is still being sent to others.
    virtual void fold(const WorkerUpdate& update, std::span<float> model) noexcept = 0;

    /// Writes the round's result. At least one update has been folded.
    virtual void finish_round(std::span<float> /*model*/) noexcept {}

    /// What the strategy carries from round to round. A checkpoint saves and restores these bytes.
    [[nodiscard]] virtual MutableBytes state() noexcept { return {}; }

protected:
    ~Strategy() = default;  // A virtual one would link operator delete into firmware.
};

}  // namespace fedling
