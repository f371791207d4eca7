// The commands init and sweep.

#include <filesystem>
#include <optional>

#include <fmt/core.h>

#include <fedling/lab/draft_job.hpp>
#include <fedling/lab/sweep.hpp>
#include <fedling/support/files.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/output_file.hpp"

namespace fedling::cli {
namespace {

/// As one word of a shell's command.
std::string shell_word(const std::filesystem::path& path) {
    std::string text = (path.string().starts_with('-') ? "./" : "") + path.string();
    if (text.find_first_of(" !\"#$&'()*;<>?[\\]^`{|}~") == std::string::npos) return text;
    std::string word = "'";
    for (const char letter : text) letter == '\'' ? word += R"('\'')" : word += letter;
    return word + '\'';
}

void print_next(const char* command, const std::filesystem::path& job,
                const std::filesystem::path& out) {
    print_result(
        fmt::format("next: fedling {} {} --out {}", command, shell_word(job), shell_word(out)));
}

}  // namespace

void run(const InitCommand& command) {
    check_output_file(command.out, command.overwrite, {command.data.file, command.data.labels});
    DraftOptions options{
        .target = command.target, .overrides = command.overrides, .job_file = command.out};
    if (!command.task.empty()) {
        options.task = command.task == "regression" ? Task::regression : Task::classification;
    }
    const JobDraft draft = draft_job({command.data.file, command.data.labels}, options);
    print_notes(draft.notes);
    replace_file(command.out, bytes_of(draft.text));
    print_result("saved " + command.out);
    print_next("train", command.out, "runs" / options.job_file.stem());
}

void run(const SweepCommand& command) {
    std::optional<Progress> progress;
    SweepOptions options{
        .overrides = command.job.overrides,
        .repeats = command.repeats,
        .out = command.run.out,
        .overwrite = command.run.overwrite,
        .threads = command.run.threads,
        .on_run =
            [&](std::uint32_t done, std::uint32_t total, const std::string& outcome) {
                if (!progress) progress.emplace("run", total);
                progress->finish_step(done, outcome);
            },
        .log = print_message};
    for (const std::string& axis : command.vary) options.axes.push_back(parse_axis(axis));
    if (!command.with.empty()) {
        options.mode = command.with == "train" ? SweepMode::train : SweepMode::simulate;
    }
    const SweepResult result = sweep(command.job.file, options);
    progress.reset();

    const SweepSetting& best = result.settings.front();
    print_result("best: " + describe(options.axes, best));
    print_result("validation " + describe(best.score, result.classifies));
    if (result.test) print_result("test " + describe(*result.test, result.classifies));
    print_result("saved results.csv, report.html and best.json in " + command.run.out);
    print_next(result.mode == SweepMode::train ? "train" : "simulate", options.out / "best.json",
               options.out / "best");
}

}  // namespace fedling::cli
