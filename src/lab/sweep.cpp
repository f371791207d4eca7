#include <fedling/lab/sweep.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>
#include <mutex>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include <fedling/lab/simulate.hpp>
#include <fedling/spec/digest.hpp>
#include <fedling/support/text.hpp>
#include <fedling/support/thread_pool.hpp>

#include "lab/sweep_data.hpp"
#include "lab/sweep_directory.hpp"
#include "lab/sweep_grid.hpp"

namespace fedling {
namespace {

double score_of(const Evaluation& scores) {
    return scores.accuracy ? *scores.accuracy : *scores.rmse;
}

/// The run never sees the test rows. Its final model is scored on them afterwards.
SweepRun run_once(const Job& job, SweepMode mode, const Split& data, std::size_t threads) try {
    const auto start = std::chrono::steady_clock::now();
    SweepRun run;
    const Split seen{.train = data.train, .validation = data.validation};
    const auto on_epoch = [&](const auto& report) {
        run.curve.push_back(score_of(*report.validation));
    };
    const auto on_round = [&](const RoundReport& report) {
        on_epoch(report);
        run.bytes = report.bytes_up + report.bytes_down;
    };
    const TrainResult result =
        mode == SweepMode::train
            ? train(job, seen, {.threads = threads, .on_epoch = on_epoch})
            : simulate_loaded(job, seen, {.threads = threads, .on_round = on_round});
    run.validation_score = score_of(*result.validation);
    run.validation_loss = result.validation->loss;
    if (!data.test.empty()) run.test_score = score_of(result.model.evaluate(data.test));
    run.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return run;
} catch (const RunError& error) {
    const Diagnosis& why = error.diagnosis();
    return {.failure = why.place.empty() ? why.cause : why.place + ": " + why.cause};
}

/// `gain` is 1 if a higher score is better, and otherwise -1.
double unsteadiness_of(const std::vector<double>& curve, double gain) {
    double lost = 0;
    for (std::size_t step = 1; step < curve.size(); ++step) {
        lost += std::max(0.0, gain * (curve[step - 1] - curve[step]));
    }
    return curve.size() > 1 ? lost / static_cast<double>(curve.size() - 1) : 0;
}

void summarize(SweepSetting& setting, double gain) {
    std::vector<double> scores;
    std::vector<double> losses;
    std::vector<double> unsteadiness;
    for (const SweepRun& run : setting.runs) {
        if (!run.failure.empty()) continue;
        scores.push_back(run.validation_score);
        losses.push_back(run.validation_loss);
        unsteadiness.push_back(unsteadiness_of(run.curve, gain));
    }
    setting.failures = static_cast<std::uint32_t>(setting.runs.size() - scores.size());
    if (scores.empty()) return;
    setting.score = mean_and_spread(scores);
    setting.loss = mean_and_spread(losses).mean;
    setting.unsteadiness = mean_and_spread(unsteadiness).mean;
}

void rank(SweepResult& result) {
    const double gain = result.classifies ? 1 : -1;
    for (SweepSetting& setting : result.settings) summarize(setting, gain);
    std::ranges::sort(result.settings, {}, [gain](const SweepSetting& setting) {
        return std::tuple(setting.failures, -gain * setting.score.mean, setting.loss,
                          setting.values);
    });
    const SweepSetting& best = result.settings.front();
    if (best.failures == best.runs.size()) {
        throw RunError({.file = best.job.source,
                        .cause = "every run failed; the first in " + best.runs.front().failure,
                        .fix = "lower training.learning_rate, or set data.standardize to true"});
    }
    std::vector<double> scores;
    for (const SweepRun& run : best.runs) {
        if (run.test_score) scores.push_back(*run.test_score);
    }
    if (!scores.empty()) result.test = mean_and_spread(scores);
}

class Sweep {
public:
    /// Checks all the input, so that a mistake in it touches no file.
    Sweep(const std::filesystem::path& job_file, const SweepOptions& options)
        : options_(options), result_(make_grid(job_file, options)) {
        for (SweepSetting& setting : result_.settings) {
            const SweepData::Rows& rows = data_.load(setting.job);
            setting.runs.resize(options.repeats);
            for (std::uint32_t repeat = 0; repeat < options.repeats; ++repeat) {
                due_.push_back({&setting, repeat, &rows, cost_of(setting.job)});
            }
        }
        total_ = static_cast<std::uint32_t>(due_.size());
        for (const std::string& note : notes_of(due_.front().rows->split)) log("note: " + note);
        log(fmt::format("{} of {}, with {}", counted(total_, "run"),
                        counted(result_.settings.size(), "setting"),
                        result_.mode == SweepMode::train ? "train" : "simulate"));
        if (!options.out.empty()) resume(directory_.emplace(options.out, options.overwrite));
    }

    SweepResult run() && {
        // With the longest first, no thread is left alone with one at the end.
        std::ranges::sort(due_, std::greater(), &Task::cost);
        ThreadPool pool(options_.threads);
        const std::size_t threads_each = pool.threads() / std::max<std::size_t>(due_.size(), 1);
        pool.for_each(due_.size(), [&](std::size_t index) {
            perform(due_[index], std::max<std::size_t>(threads_each, 1));
        });
        if (error_) std::rethrow_exception(error_);
        rank(result_);
        if (directory_) directory_->finish(options_.axes, result_);
        return std::move(result_);
    }

private:
    struct Task {
        SweepSetting* setting;
        std::uint32_t repeat;
        const SweepData::Rows* rows;
        double cost;

        [[nodiscard]] Job job() const {
            Job result = setting->job;
            result.seed += repeat;
            return result;
        }
    };

    [[nodiscard]] double cost_of(const Job& job) const {
        const double passes = result_.mode == SweepMode::train
                                  ? job.training.epochs
                                  : 1.0 * job.federation.rounds * job.federation.local_epochs;
        return passes * static_cast<double>(validate(job).parameters);
    }

    [[nodiscard]] RunIdentity identity_of(const Task& task) const {
        const Job job = task.job();
        std::uint64_t inputs = task.rows->digest;
        if (job.base) inputs = digest(std::as_bytes(std::span(job.base->parameters)), inputs);
        return {to_json(job), result_.mode, inputs};
    }

    void resume(const SweepDirectory& directory) {
        if (directory.earlier().empty()) return;
        std::set<const SweepRun*> used;
        std::erase_if(due_, [&](const Task& task) {
            const auto found = directory.earlier().find(identity_of(task));
            if (found == directory.earlier().end()) return false;
            task.setting->runs[task.repeat] = found->second;
            used.insert(&found->second);
            return true;
        });
        if (const std::size_t strays = directory.earlier().size() - used.size(); strays > 0) {
            throw InputError(
                {options_.out.string(), "",
                 "holds " + counted(strays, "run") + " of another job, other values or other data",
                 "undo the change, choose another --out, or start afresh with --overwrite"});
        }
        done_ = total_ - static_cast<std::uint32_t>(due_.size());
        log("resuming after " + counted(done_, "run"));
    }

    void perform(const Task& task, std::size_t threads) noexcept {
        try {
            if (const std::scoped_lock lock(mutex_); error_) return;
            SweepRun& run = task.setting->runs[task.repeat];
            run = run_once(task.job(), result_.mode, task.rows->split, threads);
            const std::scoped_lock lock(mutex_);
            if (directory_) directory_->record(identity_of(task), run);
            if (options_.on_run) options_.on_run(++done_, total_, outcome_of(task, run));
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            if (!error_) error_ = std::current_exception();
        }
    }

    [[nodiscard]] std::string outcome_of(const Task& task, const SweepRun& run) const {
        const MeanAndSpread score{run.validation_score};
        return printable(fmt::format(
            "{} with {}", run.failure.empty() ? describe(score, result_.classifies) : "failed",
            describe(options_.axes, *task.setting)));
    }

    void log(const std::string& line) const {
        if (options_.log) options_.log(printable(line));
    }

    const SweepOptions& options_;
    SweepResult result_;
    SweepData data_;
    std::vector<Task> due_;
    std::uint32_t total_ = 0;
    std::optional<SweepDirectory> directory_;

    std::mutex mutex_;  // Over the directory, the callback and all that follows.
    std::uint32_t done_ = 0;
    std::exception_ptr error_;
};

}  // namespace

SweepResult sweep(const std::filesystem::path& job_file, const SweepOptions& options) {
    return Sweep(job_file, options).run();
}

}  // namespace fedling
