#include "cli/export_fixed.hpp"

#include <fmt/core.h>

#include <fedling/job/job_data.hpp>
#include <fedling/runtime/run_directory.hpp>
#include <fedling/support/text.hpp>

#include "cli/console.hpp"
#include "cli/retraining.hpp"

namespace fedling::cli {
namespace {

/// The rows of the job that made the model, if it is still in the directory of its run.
Split rows_of_run(const std::filesystem::path& model, const std::vector<std::string>& overrides) {
    constexpr const char* fix = "give some of the rows that it was trained on, with --data";
    std::error_code ignored;
    const bool is_run = std::filesystem::is_directory(model, ignored);
    const auto job = (is_run ? model : model.parent_path()) / run_job_file_name;
    if ((!is_run && model.filename() != model_file_name) ||
        !std::filesystem::exists(job, ignored)) {
        throw InputError({model.string(), "", "needs rows to calibrate its fixed point on", fix});
    }
    try {
        return load_data(load_job(job, overrides));
    } catch (const InputError& error) {
        Diagnosis diagnosis = error.diagnosis();
        diagnosis.fix = fmt::format("to calibrate the model, {}", fix);
        throw InputError(diagnosis);
    }
}

std::string accuracy_or_rmse(const std::optional<double>& accuracy,
                             const std::optional<double>& rmse) {
    return accuracy ? fmt::format("accuracy {:.2f}%", *accuracy * 100)
                    : fmt::format("RMSE {:.5g}", *rmse);
}

void print_agreement(const FixedModel& fixed, const Model& model, const Dataset& train) {
    const Dataset rows = evenly_spaced(train, 2000);
    const FixedScore score = fixed.compare(model, rows);
    print_result(fmt::format(
        "at {} bits, on {}: {}", fixed.parts().bits, counted(rows.size(), "training row"),
        score.accuracy ? fmt::format("{:.2f}% keep their class in float32", *score.accuracy * 100)
                       : fmt::format("RMS difference {:.5g} from float32", *score.rmse)));
}

}  // namespace

Dataset evenly_spaced(const Dataset& data, std::size_t most) {
    if (data.size() <= most) return data;
    std::vector<std::uint32_t> rows(most);
    for (std::uint64_t index = 0; index < most; ++index) {
        rows[index] = static_cast<std::uint32_t>(index * data.size() / most);
    }
    return data.subset(std::move(rows));
}

FixedModel quantize_for(const ExportCommand& command) {
    const Model model = Model::load(command.file);
    QuantizeOptions options{.bits = command.bits};
    options.fine_tuning.epochs = std::max(command.epochs, 1U);  // No job has fewer.
    const Retraining retraining =
        retraining_of(model, command.file, options.fine_tuning, command.overrides);
    if (command.epochs == 0 && retraining.of_reading.size() != command.overrides.size()) {
        throw InputError({.place = "--set",
                          .cause = "sets a key of training, but nothing is to be trained",
                          .fix = "add --epochs to fine-tune the model"});
    }
    options.fine_tuning = retraining.training;
    if (command.epochs == 0) options.fine_tuning.epochs = 0;

    const auto read = [&](const DataArguments& data, Purpose purpose) {
        return model.read({data.file, data.labels}, purpose, retraining.of_reading);
    };
    Split data = command.data.file.empty() ? rows_of_run(command.file, retraining.of_reading)
                                           : Split{read(command.data, Purpose::training)};
    if (!command.test.file.empty()) data.test = read(command.test, Purpose::testing);
    print_notes(notes_of(data));
    // Before the long part, so that a mistake in the test rows shows at once.
    const Evaluation before = data.test.empty() ? Evaluation{} : model.evaluate(data.test);

    std::optional<Progress> progress;
    if (command.epochs > 0) progress.emplace("epoch", options.fine_tuning.epochs);
    options.on_epoch = [&progress](std::uint32_t epoch, double loss) {
        progress->finish_step(epoch, fmt::format("loss {:.4f}", loss));
    };
    FixedModel fixed = quantize(model, data.train, options);
    progress.reset();
    print_message("calibrated on " + data.train.file());
    if (data.test.empty()) {
        print_agreement(fixed, model, data.train);
    } else {
        const FixedScore after = fixed.evaluate(data.test);
        print_result(fmt::format("test {} at {} bits; {} in float32",
                                 accuracy_or_rmse(after.accuracy, after.rmse), command.bits,
                                 accuracy_or_rmse(before.accuracy, before.rmse)));
    }
    return fixed;
}

}  // namespace fedling::cli
