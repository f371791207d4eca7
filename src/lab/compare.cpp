#include <fedling/lab/compare.hpp>

#include <algorithm>
#include <array>
#include <exception>
#include <mutex>
#include <utility>

#include <fmt/core.h>

#include <fedling/federation/batches.hpp>
#include <fedling/job/job_data.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/thread_pool.hpp>

#include "lab/central.hpp"
#include "lab/eavesdropper.hpp"
#include "lab/simulation.hpp"

namespace fedling {
namespace {

constexpr const char* means_name = "comparison.csv";
constexpr const char* runs_name = "runs.csv";
constexpr const char* page_name = "report.html";

bool mixes_inputs(const Layer& layer) noexcept {
    return layer.type == LayerType::dense || is_convolution(layer.type) ||
           layer.type == LayerType::lstm;
}

Job job_for(const Trial& trial, Job job) {
    job.seed = trial.seed;
    job.channel.snr_db = trial.snr_db;
    JobFederation& federation = job.federation;
    if (trial.mode == Mode::split) {
        // Turns make one chain of steps, so a round is an epoch.
        federation.strategy = StrategyType::replace;
        federation.rounds = job.training.epochs;
        federation.local_epochs = 1;
        federation.fraction = 1;
        federation.balance_classes = false;
    } else {
        federation.split.cut = 0;
    }
    return job;
}

/// Trains in one mode, and then attacks.
class TrialRun {
public:
    TrialRun(Trial& trial, const Job& job, const Split& data)
        : trial_(trial), job_(job_for(trial, job)), data_(data), air_(job_) {}

    void run() try {
        trial_.mode == Mode::central ? run_centrally() : run_federation();
    } catch (const RunError& error) {
        trial_.failure = error.diagnosis().cause;
        trial_.costs = air_.costs();
    }

private:
    void run_centrally() {
        const CentralRun run = train_centrally(air_, job_, data_);
        conclude(run.model, [&](const Eavesdropper& spy) { return spy.rows_in(run.received); });
    }

    void run_federation() {
        const std::vector<Split> shares = share_among_workers(job_, {data_.train, {}});
        const bool is_split = trial_.mode == Mode::split;
        UpdateTap tap(job_);
        const TrainResult result = simulate_over(air_, job_, shares, data_.validation,
                                                 {.strategy = is_split ? nullptr : &tap});
        conclude(result.model, [&](const Eavesdropper& spy) {
            return is_split ? spy.activations() : spy.updates_in(tap, shares);
        });
    }

    void conclude(const Model& model, auto intercept) {
        trial_.costs = air_.costs();
        trial_.test = model.evaluate(data_.test);
        if (data_.train.size() < fewest_rows_to_attack) return;
        trial_.attack = attack(intercept(Eavesdropper(job_, data_.train, model)), job_.seed);
    }

    Trial& trial_;
    Job job_;
    const Split& data_;
    Air air_;
};

/// Settles the job and lists the runs, and checks them before anything slow is done.
Comparison plan_comparison(const Job& job, const CompareOptions& options) {
    constexpr std::uint32_t most_repeats = 10'000;
    if (options.repeats == 0 || options.repeats > most_repeats) {
        throw InputError({.cause = fmt::format("{} repeats were asked for", options.repeats),
                          .fix = fmt::format("use 1 to {}", most_repeats)});
    }
    validate(job.model, job.training.loss, job.source);
    Comparison comparison{.job = job};
    JobFederation& federation = comparison.job.federation;
    federation.held_out = 0;  // Every mode trains on the same rows.
    if (!options.job_codecs) federation.codec = federation.split.codec = CodecType::int8;
    if (federation.split.cut == 0) federation.split.cut = default_cut(job.model);
    std::vector modes{Mode::central, Mode::federated, Mode::split};
    if (federation.split.cut == 0) {
        modes.pop_back();
        comparison.notes.emplace_back("the model has one layer that learns, so it was not split");
    }

    std::vector<double> snrs = options.snrs_db;
    if (snrs.empty() && job.channel.snr_db) snrs = {*job.channel.snr_db};
    if (snrs.empty()) snrs = {0, 10, 20, 30};
    for (const double snr : snrs) validate(job_for({.snr_db = snr}, comparison.job));
    std::ranges::sort(snrs);
    snrs.erase(std::unique(snrs.begin(), snrs.end()), snrs.end());
    for (const double snr : snrs) {
        for (const Mode mode : modes) {
            validate(job_for({mode, snr}, comparison.job));
            for (std::uint32_t repeat = 0; repeat < options.repeats; ++repeat) {
                comparison.trials.push_back({mode, snr, job.seed + repeat});
            }
        }
    }
    check_codec_suits_channel(comparison.job);
    return comparison;
}

void check_is_free(const std::filesystem::path& directory) {
    for (const char* name : {means_name, runs_name, page_name}) {
        if (std::error_code ignored; !std::filesystem::exists(directory / name, ignored)) continue;
        throw InputError({directory.string(), "",
                          fmt::format("already has the {} of another run", name),
                          "choose another directory, or add --overwrite to replace it"});
    }
}

void run_trials(Comparison& comparison, const Split& data, const CompareOptions& options) {
    // A counter of the whole processor's energy cannot tell two runs apart.
    ThreadPool pool(EnergyCounter().joules() ? 1 : options.threads);
    std::mutex mutex;
    std::exception_ptr error;
    std::size_t done = 0;
    pool.for_each(comparison.trials.size(), [&](std::size_t index) {
        try {
            if (const std::scoped_lock lock(mutex); error) return;
            Trial& trial = comparison.trials[index];
            TrialRun(trial, comparison.job, data).run();
            const std::scoped_lock lock(mutex);
            if (options.on_trial) options.on_trial(trial, ++done, comparison.trials.size());
        } catch (...) {
            const std::scoped_lock lock(mutex);
            error = std::current_exception();
        }
    });
    if (error) std::rethrow_exception(error);
}

Comparison compare_on(const Job& job, const CompareOptions& options, auto load) {
    Comparison comparison = plan_comparison(job, options);
    std::optional<DirectoryLock> lock;
    if (!options.out.empty()) {
        lock.emplace(options.out);
        if (!options.overwrite) check_is_free(options.out);
    }
    Split data = load(job_for(comparison.trials.front(), comparison.job));
    for (std::string& note : notes_of(data)) comparison.notes.push_back(std::move(note));
    if (data.test.empty()) {
        const Split parts = split_stratified(data.train, 0.2);
        if (parts.test.empty()) {
            throw InputError({data.train.file(), "", "has too few rows to set any apart for a test",
                              "name a file of test rows in data.test"});
        }
        data = {parts.train, parts.test, data.validation};
        comparison.notes.emplace_back("the job has no data.test, so a fifth of its rows stood in");
    }
    if (data.validation.empty() && job.training.early_stopping.patience > 0) {
        comparison.job.training.early_stopping = {};
        comparison.notes.emplace_back("the job has no data.validation, so no run stopped early");
    }
    run_trials(comparison, data, options);
    if (!lock) return comparison;
    replace_file(options.out / runs_name, bytes_of(comparison.runs().csv()));
    replace_file(options.out / means_name, bytes_of(comparison.means().csv()));
    comparison.page().save(options.out / page_name);
    return comparison;
}

}  // namespace

std::string_view name_of(Mode mode) noexcept {
    constexpr std::array<std::string_view, 3> names{"central", "federated", "split"};
    return names[static_cast<std::size_t>(mode)];
}

std::uint8_t default_cut(const JobModel& model) noexcept {
    std::uint8_t cut = 0;
    int mixers = 0;
    for (std::size_t index = 0; index < model.layers.size() && mixers < 2; ++index) {
        if (model.layers[index].frozen || !mixes_inputs(model.layers[index])) continue;
        ++mixers;
        const auto before = static_cast<std::uint8_t>(index);
        if (can_cut(model.architecture(), {before})) cut = before;
    }
    return cut;
}

Comparison compare(const Job& job, const CompareOptions& options) {
    return compare_on(job, options, [](const Job& valid) { return load_data(valid); });
}

Comparison compare(const Job& job, const Dataset& data, const CompareOptions& options) {
    return compare_on(job, options, [&](const Job& valid) { return load_data(valid, data); });
}

}  // namespace fedling
