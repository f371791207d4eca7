#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fedling/job/job.hpp>
#include <fedling/lab/spread.hpp>
#include <fedling/runtime/federation.hpp>

/// Trying every combination of some of a job's keys (see docs/tuning.md).
namespace fedling {

/// A key and its values, each as `--set` takes them. The key "model.hidden" stands for the widths
/// of all the hidden dense layers, as in "10-20-20".
struct SweepAxis {
    std::string key;
    std::vector<std::string> values;
};

/// Reads "KEY=A,B,C". Commas within brackets or quotes belong to a value. Throws InputError.
[[nodiscard]] SweepAxis parse_axis(std::string_view text);

enum class SweepMode : std::uint8_t { train, simulate };

struct SweepOptions {
    std::vector<std::string> overrides;  ///< For all runs, each as "dotted.key=VALUE".
    std::vector<SweepAxis> axes;
    std::uint32_t repeats = 1;  ///< With the job's seed, the next one, and so on.
    /// By default `simulate` if a key of the federation is varied or overridden, or if the job file
    /// has a federation and no epochs.
    std::optional<SweepMode> mode;
    /// If set, the sweep's files go here, and runs that are already recorded there are not
    /// repeated.
    std::filesystem::path out;
    bool overwrite = false;
    std::size_t threads = 0;  ///< 0 stands for one on each core. The result does not depend on it.
    /// Called as each run ends, one at a time but from any thread.
    std::function<void(std::uint32_t done, std::uint32_t total, const std::string& outcome)> on_run;
    Log log;
};

/// One run of a sweep. A score is an accuracy or, for regression, an RMSE.
struct SweepRun {
    std::string failure;  ///< If it diverged, say. The rest is then empty.
    double validation_score = 0;
    double validation_loss = 0;
    std::optional<double> test_score;
    std::vector<double> curve;  ///< The validation score after each epoch or round.
    std::uint64_t bytes = 0;    ///< Up and down.
    double seconds = 0;
};

/// One combination of values, and how it did in the runs that did not fail.
struct SweepSetting {
    std::vector<std::string> values;  ///< One for each axis.
    Job job;                          ///< That of the first repeat.
    std::vector<SweepRun> runs;
    std::uint32_t failures = 0;
    MeanAndSpread score;
    double loss = 0;
    /// The ground that a curve loses from one step to the next, on average. 0 if it never does.
    double unsteadiness = 0;
};

struct SweepResult {
    SweepMode mode = SweepMode::train;
    bool classifies = false;
    /// The best first: by fewest failures, and then by validation score and loss.
    std::vector<SweepSetting> settings;
    /// Of the best setting. The test set has no part in the choice.
    std::optional<MeanAndSpread> test;
};

/// A job with no validation set is given one. Throws InputError for a bad job, value or data file
/// before anything is run, and RunError if every run fails.
SweepResult sweep(const std::filesystem::path& job_file, const SweepOptions& options);

/// Such as "training.optimizer=adam, model.hidden=8-8".
[[nodiscard]] std::string describe(const std::vector<SweepAxis>& axes, const SweepSetting& setting);
/// Such as "accuracy 96.50% +- 0.30%".
[[nodiscard]] std::string describe(const MeanAndSpread& score, bool classifies);

}  // namespace fedling
