#include <fedling/runtime/train.hpp>

#include <chrono>
#include <utility>

#include <fmt/core.h>

#include <fedling/job/base.hpp>
#include <fedling/job/job_data.hpp>
#include <fedling/nn/trainer.hpp>
#include <fedling/runtime/early_stopper.hpp>
#include <fedling/runtime/mistakes.hpp>
#include <fedling/runtime/run_directory.hpp>
#include <fedling/support/arena.hpp>
#include <fedling/support/model_fault.hpp>
#include <fedling/support/thread_pool.hpp>

#include "runtime/feature_store.hpp"

namespace fedling {
namespace {

Plan plan_for(const Job& job) {
    validate(job);
    const auto plan = plan_training(job.model.architecture(), job.training.settings());
    if (!plan) throw InputError(describe(plan.fault()));
    return *plan;
}

Split with_rows(const Job& job, const Split& data) {
    if (data.train.empty()) throw InputError({.cause = "there are no rows to train on"});
    if (job.training.early_stopping.patience > 0 && data.validation.empty()) {
        throw InputError(
            {job.source, "training.early_stopping", "has no validation rows to watch",
             R"(add them, as in "validation": {"random_fraction": 0.2} under "data")"});
    }
    return with_words(data, read_rules(job).text);
}

Schema schema_for(const Job& job, const Dataset& train) {
    check_shape(train, job.model.input);
    const SchemaRules rules = schema_rules(job);
    return make_schema(summarize(train, rules.needs_moments()), rules);
}

Record record_of(const EpochReport& report) {
    Record line{{"epoch", report.epoch}, {"train_loss", report.train_loss}};
    if (report.train_accuracy) line.add("train_accuracy", *report.train_accuracy);
    if (report.validation) line.add(report.validation->record("validation_"));
    if (report.test) line.add(report.test->record());
    return line.add("seconds", report.seconds);
}

class Training {
public:
    /// Checks all the input, so that a mistake in it touches no file.
    Training(const Job& job, const Split& data, const TrainOptions& options,
             const Model* start = nullptr)
        : job_(job),
          start_(start),
          data_(with_rows(job, data)),
          options_(options),
          plan_(plan_for(job)),
          schema_(start != nullptr ? start->schema() : schema_for(job, data_.train)),
          samples_(data_.train, schema_, job.model.architecture(), plan_.outputs),
          parameters_(plan_.parameters),
          arena_(plan_.arena_bytes),
          pool_(options.threads) {
        check_spares_base(job, options.out);
        check_targets(data.train, job.training.loss);
        for (const Dataset& rows : {data_.test, data_.validation}) {
            if (rows.empty()) continue;
            static_cast<void>(
                DatasetSource(rows, schema_, job.model.architecture(), plan_.outputs));
        }
    }

    TrainResult run() {
        std::optional<RunDirectory> directory;
        if (!options_.out.empty()) {
            using Existing = RunDirectory::Existing;
            directory.emplace(options_.out,
                              options_.overwrite ? Existing::overwrite : Existing::refuse);
        }
        if (start_ == nullptr) {
            starting_parameters(job_, parameters_);
        } else {
            parameters_ = start_->contents().parameters;
        }
        const EpochReport kept = train_epochs(directory);
        TrainResult result{.model = model(),
                           .test = kept.test,
                           .validation = kept.validation,
                           .steps = last_.epoch};
        if (stopper_.is_on()) result.best_epoch = kept.epoch;
        Record& summary = result.summary = summary_of(result.model, samples_.size(), kept.test);
        if (kept.validation) summary.add(kept.validation->record("validation_"));
        summary.add("epochs", last_.epoch);
        if (result.best_epoch) summary.add("best_epoch", kept.epoch);
        if (kept.train_accuracy) summary.add("train_accuracy", *kept.train_accuracy);
        summary.add("train_loss", kept.train_loss).add("seconds", last_.seconds);
        const std::vector<std::string> notes = notes_of(data_);
        if (!notes.empty()) summary.add("notes", notes);
        if (!directory) return result;
        directory->record_job(job_);
        directory->finish(result.model, summary,
                          {.model = describe(job_.model),
                           .mistakes = find_mistakes(result.model, data_, &pool_),
                           .notes = notes});
        return result;
    }

private:
    [[nodiscard]] Model model() const {
        if (start_ == nullptr) return {job_, schema_, parameters_};
        ModelFile contents = start_->contents();
        contents.parameters = parameters_;
        return Model(std::move(contents));
    }

    /// Returns the epoch whose parameters it leaves: the last or, with early stopping, the best.
    EpochReport train_epochs(const std::optional<RunDirectory>& directory) try {
        const auto start = std::chrono::steady_clock::now();
        FeatureStore features(!schema_.classes.empty(), FeatureStore::usual_limit_bytes());
        const Lesson lesson =
            features.shorten({plan_, parameters_, samples_}, arena_.bytes(), &pool_);
        Trainer trainer(lesson.plan, lesson.parameters, arena_.bytes(), &pool_);
        EpochReport best;
        std::vector<float> best_parameters;
        while (last_.epoch < job_.training.epochs && !stopper_.should_stop()) {
            last_ = train_epoch(trainer, lesson.samples, last_.epoch + 1);
            last_.seconds =
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
            if (directory) directory->add_metrics(record_of(last_));
            if (options_.on_epoch) options_.on_epoch(last_);
            if (!stopper_.is_on() || !stopper_.note(last_.validation->loss)) continue;
            best = last_;
            best_parameters = parameters_;
        }
        if (!stopper_.is_on()) return last_;
        parameters_ = best_parameters;
        return best;
    } catch (const std::exception& failure) {
        if (directory) directory->report_failure({.model = describe(job_.model)}, failure.what());
        throw;
    }

    EpochReport train_epoch(Trainer& trainer, const SampleSource& samples, std::uint32_t epoch) {
        constexpr std::uint32_t slice_rows = 2048;
        const float rate_share = job_.training.schedule.share_at(epoch, job_.training.epochs);
        trainer.set_learning_rate(plan_.settings.learning_rate * rate_share);
        trainer.begin_epoch(samples, derive_seed(derive_seed(job_.seed, "epoch"), epoch));
        for (auto state = Trainer::State::running; state != Trainer::State::finished;) {
            state = trainer.advance(slice_rows);
            if (state == Trainer::State::diverged) throw divergence(epoch);
            if (!options_.on_progress) continue;
            const double share = static_cast<double>(trainer.score().samples) / samples_.size();
            options_.on_progress((epoch - 1 + share) / job_.training.epochs);
        }
        EpochReport report{.epoch = epoch, .train_loss = trainer.score().loss()};
        if (!schema_.classes.empty()) report.train_accuracy = trainer.score().accuracy();
        if (!data_.test.empty()) report.test = score(data_.test, epoch);
        if (!data_.validation.empty()) report.validation = score(data_.validation, epoch);
        return report;
    }

    Evaluation score(const Dataset& rows, std::uint32_t epoch) try {
        return model().evaluate(rows, &pool_);
    } catch (const InputError&) {
        // A row overflows. If the training rows do too, the fault is the model's.
        try {
            static_cast<void>(model().evaluate(data_.train, &pool_));
        } catch (const InputError&) {
            throw divergence(epoch);
        }
        throw;
    }

    [[nodiscard]] RunError divergence(std::uint32_t epoch) const {
        std::string fix =
            fmt::format("lower training.learning_rate from {}", plan_.settings.learning_rate);
        if (schema_.feature_scalings.empty()) fix += ", or set data.standardize to true";
        return RunError(
            {job_.source, fmt::format("epoch {}", epoch),
             "training diverged: the loss became NaN or infinite, so no model was saved", fix});
    }

    const Job& job_;
    const Model* start_;
    Split data_;
    const TrainOptions& options_;
    Plan plan_;
    Schema schema_;
    DatasetSource samples_;
    std::vector<float> parameters_;
    Arena arena_;
    ThreadPool pool_;
    EarlyStopper stopper_{job_.training.early_stopping};
    EpochReport last_;
};

}  // namespace

TrainResult train(const Job& job, const TrainOptions& options) {
    return train(job, load_data(job), options);
}

TrainResult train(const Job& job, const Dataset& data, const TrainOptions& options) {
    return train(job, load_data(job, data), options);
}

TrainResult train(const Job& job, const Split& data, const TrainOptions& options) {
    return Training(job, data, options).run();
}

TrainResult fine_tune(const Model& model, const Split& data, JobTraining training,
                      const TrainOptions& options) {
    training.loss = model.contents().loss;
    const Job job{.model = model.contents().model,
                  .data = {.text = model.contents().reading.text},
                  .training = training};
    return Training(job, data, options, &model).run();
}

}  // namespace fedling
