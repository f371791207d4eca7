#pragma once

#include <cstdint>
#include <limits>

#include <fedling/job/job.hpp>

namespace fedling {

/// Watches a loss from one epoch or round to the next.
class EarlyStopper {
public:
    explicit EarlyStopper(EarlyStopping rule) noexcept : rule_(rule) {}

    [[nodiscard]] bool is_on() const noexcept { return rule_.patience > 0; }

    /// Takes the next loss, and returns whether it is the best so far.
    bool note(double loss) noexcept {
        const bool is_best = loss < best_loss_ - rule_.min_delta;
        if (is_best) best_loss_ = loss;
        waited_ = is_best ? 0 : waited_ + 1;
        return is_best;
    }

    [[nodiscard]] bool should_stop() const noexcept { return is_on() && waited_ >= rule_.patience; }

private:
    EarlyStopping rule_;
    double best_loss_ = std::numeric_limits<double>::infinity();
    std::uint32_t waited_ = 0;
};

}  // namespace fedling
