#include <fmt/core.h>

#include <fedling/job/job_data.hpp>
#include <fedling/runtime/train.hpp>
#include <fedling/support/text.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace fedling::cli {
namespace {

TrainResult train_with_progress(const Job& job, const Split& data, const RunArguments& run) {
    Progress progress("epoch", job.training.epochs);
    const auto on_epoch = [&progress](const EpochReport& report) {
        std::string status = fmt::format("loss {:.4f}", report.train_loss);
        if (report.test) status += ", " + describe(*report.test);
        progress.finish_step(report.epoch, status);
    };
    return train(job, data,
                 {.out = run.out,
                  .overwrite = run.overwrite,
                  .threads = run.threads,
                  .on_epoch = on_epoch,
                  .on_progress = [&progress](double share) { progress.advance(share); }});
}

}  // namespace

void run(const TrainCommand& command) {
    const Job job = load_job(command.job.file, command.job.overrides);
    const Split data = load_data(job);
    print_notes(notes_of(data));
    const TrainResult result = train_with_progress(job, data, command.run);

    print_result(fmt::format("trained {} on {}",
                             counted(result.model.parameters().size(), "parameter"),
                             counted(data.train.size(), "row")));
    print_outcome(result.test, command.run.out);
}

}  // namespace fedling::cli
