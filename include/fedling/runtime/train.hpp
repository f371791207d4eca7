#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

#include <fedling/job/job.hpp>
#include <fedling/runtime/model.hpp>

namespace fedling {

struct EpochReport {
    std::uint32_t epoch = 0;  ///< From 1.
    /// Over the epoch, with each row scored just before it was learnt from.
    double train_loss = 0;
    std::optional<double> train_accuracy;
    std::optional<Evaluation> test;
    double seconds = 0;  ///< Since training began.
    std::optional<Evaluation> validation;
};

struct TrainOptions {
    /// If set, the run's files go here.
    std::filesystem::path out;
    bool overwrite = false;
    std::size_t threads = 0;  ///< 0 stands for one on each core. The model does not depend on it.
    std::function<void(const EpochReport&)> on_epoch;
    /// Called every few thousand rows with the share of the run that is done.
    std::function<void(double)> on_progress;
};

struct TrainResult {
    Model model;
    std::optional<Evaluation> test;
    Record summary;  ///< What summary.json holds.
    /// After a federation, of the final model. If the leader has no test set, `test` is its `all`.
    std::optional<HeldOutScores> held_out;
    std::optional<Evaluation> validation;
    std::uint32_t steps = 0;  ///< The epochs or rounds that were run.
    /// With early stopping, the epoch or round that the model and its scores are from.
    std::optional<std::uint32_t> best_epoch;
};

/// Trains on one machine for `job.training.epochs`, unless it stops early. Throws InputError for a
/// bad job or bad data, and RunError if training diverges or its results cannot be written.
TrainResult train(const Job& job, const TrainOptions& options = {});
/// With `data` in place of the job's training files.
TrainResult train(const Job& job, const Dataset& data, const TrainOptions& options = {});
/// With `data` in place of all the job's files and slices.
TrainResult train(const Job& job, const Split& data, const TrainOptions& options = {});

/// Trains a copy of `model` further, as a worker might on its own rows once a federation has ended.
/// The copy keeps the model's loss, classes and scaling.
TrainResult fine_tune(const Model& model, const Split& data, JobTraining training,
                      const TrainOptions& options = {});

}  // namespace fedling
