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
#include <fedling/lab/energy.hpp>
#include <fedling/lab/privacy.hpp>
#include <fedling/report/page.hpp>
#include <fedling/runtime/model.hpp>

/// Three ways to train one job over a noisy radio, and what each costs (see docs/studies.md).
namespace fedling {

enum class Mode : std::uint8_t {
    central,    ///< The rows go to the leader, which trains for `training.epochs`.
    federated,  ///< The job's federation.
    split,      ///< Split learning, with a round for each of `training.epochs`.
};

[[nodiscard]] std::string_view name_of(Mode mode) noexcept;

/// One run.
struct Trial {
    Mode mode{};
    double snr_db = 0;
    std::uint64_t seed = 0;
    std::optional<Evaluation> test;  ///< Unset if the run failed.
    std::string failure;
    Costs costs;
    std::optional<Reconstruction> attack;  ///< Unset too if there are too few rows.
};

struct CompareOptions {
    /// By default the job's `channel.snr_db` or, if it has none, 0, 10, 20 and 30.
    std::vector<double> snrs_db;
    std::uint32_t repeats = 3;  ///< With the job's seed, the next, and so on.
    bool job_codecs = false;    ///< Otherwise weights and activations are sent as `int8`.
    /// If set, it receives comparison.csv, runs.csv and report.html.
    std::filesystem::path out;
    bool overwrite = false;
    /// Runs at a time; 0 stands for one on each core. Where energy is measured, it is always one.
    std::size_t threads = 0;
    /// Called by one thread at a time, with the number of runs that have ended and of all.
    std::function<void(const Trial&, std::size_t done, std::size_t runs)> on_trial;
};

struct Comparison {
    Job job;  ///< With the cut and the codecs that were used.
    std::vector<Trial> trials;
    std::vector<std::string> notes;

    /// A sentence for the channel, and for each mode.
    [[nodiscard]] std::vector<std::string> setting() const;
    /// A row for each SNR and mode, with the means of the runs that finished.
    [[nodiscard]] Sheet means() const;
    /// The main columns of that, for people.
    [[nodiscard]] Sheet headline() const;
    [[nodiscard]] Sheet runs() const;
    [[nodiscard]] Page page() const;
};

/// The workers get the first dense, convolutional or recurrent layer that learns, and all up to
/// the second. 0 if the model cannot be split.
[[nodiscard]] std::uint8_t default_cut(const JobModel& model) noexcept;

/// A run that fails, as over a poor channel it may, is a result. Throws InputError for a bad job
/// or bad data, and RunError if the results cannot be written.
Comparison compare(const Job& job, const CompareOptions& options = {});
/// With `data` in place of the job's training files.
Comparison compare(const Job& job, const Dataset& data, const CompareOptions& options = {});

}  // namespace fedling
