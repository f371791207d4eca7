#pragma once

#include <cstdint>
#include <span>

#include <fedling/federation/strategy.hpp>
#include <fedling/spec/federation.hpp>

namespace fedling {

/// Federated averaging. It adds the workers' weighted changes as whole numbers, so the order in
/// which they arrive cannot affect a single bit.
class FedAvg final : public Strategy {
public:
    /// Borrows `sums`, which has one element for each parameter.
    FedAvg(Weighting weighting, std::span<std::int64_t> sums) noexcept
        : weighting_(weighting), sums_(sums) {}

    [[nodiscard]] Order order() const noexcept override { return Order::any; }
    void begin_round(std::span<const Candidate> chosen,
                     std::span<const float> model) noexcept override;
    void fold(const WorkerUpdate& update, std::span<float> model) noexcept override;
    void finish_round(std::span<float> model) noexcept override;

private:
    [[nodiscard]] std::uint32_t weight_of(std::uint32_t examples) const noexcept {
        return weighting_ == Weighting::examples ? examples : 1;
    }

    Weighting weighting_;
    std::span<std::int64_t> sums_;
    double scale_ = 0;
    std::uint64_t total_weight_ = 0;
};

/// No averaging: the model passes from worker to worker, each result replacing the last.
class Replace final : public Strategy {
public:
    [[nodiscard]] Order order() const noexcept override { return Order::turns; }
    void fold(const WorkerUpdate& update, std::span<float> model) noexcept override;
};

}  // namespace fedling
