// The commands train and finetune.

#include <filesystem>
#include <optional>

#include <fmt/core.h>

#include <fedling/job/job_data.hpp>
#include <fedling/runtime/train.hpp>
#include <fedling/support/text.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/retraining.hpp"

namespace fedling::cli {
namespace {

/// Calls `start(options)`, and shows its epochs and its result.
template <typename Start>
void run_and_show(std::uint32_t epochs, const Split& data, const RunArguments& run,
                  const Start& start) {
    std::optional<Progress> progress(std::in_place, "epoch", epochs);
    const auto on_epoch = [&progress](const EpochReport& report) {
        std::string status = fmt::format("loss {:.4f}", report.train_loss);
        if (report.validation) status += ", " + describe(*report.validation, "validation");
        if (report.test) status += ", " + describe(*report.test);
        progress->finish_step(report.epoch, status);
    };
    const TrainResult result =
        start(TrainOptions{.out = run.out,
                           .overwrite = run.overwrite,
                           .threads = run.threads,
                           .on_epoch = on_epoch,
                           .on_progress = [&progress](double share) { progress->advance(share); }});
    progress.reset();
    print_result(fmt::format("trained {} on {}", describe_trained(result.model),
                             counted(data.train.size(), "row")));
    if (result.best_epoch) {
        print_result(fmt::format("kept epoch {} of {}, which had the best validation loss",
                                 *result.best_epoch, result.steps));
    }
    print_outcome(result, run.out);
}

}  // namespace

void run(const TrainCommand& command) {
    const Job job = load_job(command.job.file, command.job.overrides);
    const Split data = load_data(job);
    print_notes(notes_of(data));
    run_and_show(job.training.epochs, data, command.run,
                 [&](const TrainOptions& options) { return train(job, data, options); });
}

void run(const FinetuneCommand& command) {
    const Model model = Model::load(command.model);
    std::error_code ignored;
    for (const std::filesystem::path& result :
         {std::filesystem::path(command.run.out),
          std::filesystem::path(command.run.out) / model_file_name}) {
        if (!std::filesystem::equivalent(result, command.model, ignored)) continue;
        throw InputError({command.run.out, "",
                          "holds the model to start from, which a failed run would lose",
                          "give --out another directory"});
    }
    const Retraining retraining = retraining_of(model, command.model, {}, command.overrides);
    const JobTraining& training = retraining.training;

    const Dataset rows = model.read({command.data.file, command.data.labels}, Purpose::training,
                                    retraining.of_reading);
    Split data = command.test_fraction > 0 ? split_last(rows, command.test_fraction) : Split{rows};
    if (command.test_fraction != 0 && data.test.empty()) {
        throw InputError({.place = "--test-fraction",
                          .cause = "leaves no rows to test on",
                          .fix = "use a larger share, such as 0.2"});
    }
    if (command.validation_fraction > 0) {
        const Split rest = split_last(data.train, command.validation_fraction);
        data = {rest.train, data.test, rest.test};
    }
    if (training.early_stopping.patience > 0 && data.validation.empty()) {
        throw InputError({.place = "training.early_stopping",
                          .cause = "has no validation rows to watch",
                          .fix = "add --validation-fraction 0.2"});
    }
    print_notes(notes_of(data));
    if (!data.test.empty()) print_message("before: " + describe(model.evaluate(data.test)));
    run_and_show(training.epochs, data, command.run, [&](const TrainOptions& options) {
        return fine_tune(model, data, training, options);
    });
}

}  // namespace fedling::cli
