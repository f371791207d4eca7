#pragma once

#include <fedling/federation/strategy.hpp>
#include <fedling/spec/training.hpp>

namespace fedling {

struct ServerOptimizerSettings {
    Optimizer optimizer = Optimizer::sgd;
    float learning_rate = 1;
    float momentum = 0.9F;  ///< Adam's beta1 too.
    float beta2 = 0.99F;
    float epsilon = 1e-3F;
};

/// Treats the change that another strategy makes in a round as a step for an optimiser on the
/// leader: server momentum (FedAvgM) with SGD, or FedAdam, which corrects no bias.
class ServerOptimizer final : public Strategy {
public:
    [[nodiscard]] static std::size_t memory_floats(Optimizer optimizer,
                                                   std::size_t parameters) noexcept {
        return (optimizer == Optimizer::adam ? 3 : 2) * parameters;
    }

    /// Borrows `inner`, which must have no state of its own, `memory` and the model's layers. They
    /// tell it where batch norm's running statistics are, which stay as `inner` made them.
    ServerOptimizer(Strategy& inner, const ServerOptimizerSettings& settings,
                    std::span<float> memory, const Architecture& architecture) noexcept;

    [[nodiscard]] Order order() const noexcept override { return inner_.order(); }
    [[nodiscard]] std::size_t choose(const RoundPlan& plan,
                                     std::span<Candidate> candidates) noexcept override {
        return inner_.choose(plan, candidates);
    }
    void begin_round(std::span<const Candidate> chosen,
                     std::span<const float> model) noexcept override;
    void fold(const WorkerUpdate& update, std::span<float> model) noexcept override {
        inner_.fold(update, model);
    }
    void finish_round(std::span<float> model) noexcept override;
    [[nodiscard]] MutableBytes state() noexcept override {
        return std::as_writable_bytes(moments_);
    }

private:
    void step(std::span<float> model, std::size_t first, std::size_t end) noexcept;

    Strategy& inner_;
    Architecture architecture_;
    ServerOptimizerSettings settings_;
    std::span<float> before_;
    std::span<float> moments_;
};

}  // namespace fedling
