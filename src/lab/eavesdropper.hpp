#pragma once

#include <cstdint>
#include <vector>

#include <fedling/lab/privacy.hpp>
#include <fedling/runtime/job_strategy.hpp>
#include <fedling/runtime/model.hpp>

namespace fedling {

/// The job's strategy, which also keeps a sketch of each worker's latest update as it arrived.
class UpdateTap final : public Strategy {
public:
    explicit UpdateTap(const Job& job);

    [[nodiscard]] Order order() const noexcept override { return real_.order(); }
    [[nodiscard]] std::size_t choose(const RoundPlan& plan,
                                     std::span<Candidate> candidates) noexcept override {
        return real_.choose(plan, candidates);
    }
    void begin_round(std::span<const Candidate> chosen,
                     std::span<const float> model) noexcept override {
        real_.begin_round(chosen, model);
    }
    void fold(const WorkerUpdate& update, std::span<float> model) noexcept override;
    void finish_round(std::span<float> model) noexcept override { real_.finish_round(model); }

    /// Zeros, if the worker was never chosen.
    [[nodiscard]] std::span<const float> latest(std::size_t worker) const noexcept {
        return std::span(sketches_).subspan(worker * width_, width_);
    }

private:
    JobStrategy job_strategy_;
    Strategy& real_;
    std::size_t width_;
    std::vector<float> change_;
    std::vector<float> sketches_;
};

/// Pairs a seeded sample of the training rows with what crossed the link for each, in a run that
/// has made `model`. It borrows its arguments.
class Eavesdropper {
public:
    Eavesdropper(const Job& job, const Dataset& rows, const Model& model);

    /// `received` has every row as it arrived.
    [[nodiscard]] Intercepts rows_in(std::span<const float> received) const;
    /// A row goes with the last update of the worker whose share has it.
    [[nodiscard]] Intercepts updates_in(const UpdateTap& tap,
                                        const std::vector<Split>& shares) const;
    /// From the final model's first layers, through the job's codec and channel.
    [[nodiscard]] Intercepts activations() const;

private:
    [[nodiscard]] Intercepts with_secrets(std::vector<float> seen) const;
    void add_features(std::span<const float> row, std::vector<float>& values) const;

    const Job& job_;
    const Model& model_;
    std::vector<std::uint32_t> picks_;
    Dataset picked_;
    DatasetSource samples_;
};

}  // namespace fedling
