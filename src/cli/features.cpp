#include <fedling/runtime/features.hpp>

#include <fmt/core.h>

#include <fedling/runtime/firmware.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>
#include <fedling/support/thread_pool.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/output_file.hpp"

namespace fedling::cli {
namespace {

/// What the rows' targets are, or nothing if they are of the model's own kind.
std::optional<Task> task_of_rows(const std::string& asked, const Model& model) {
    if (!asked.empty()) return asked == "regression" ? Task::regression : Task::classification;
    // A backbone that was imported without its head passes for a regression.
    const bool knows_targets =
        !model.schema().targets.empty() || !model.schema().target_scalings.empty();
    if (knows_targets || validate(model.contents()).output.values() == 1) return std::nullopt;
    return Task::classification;
}

}  // namespace

void run(const FeaturesCommand& command) {
    const Model model = Model::load(command.model);
    const std::string& out = command.header.out;
    check_extension(out, {".csv", ".npy", ".h", ".hpp"});
    const bool is_header = has_extension(out, {".h", ".hpp"});
    if (is_header && command.no_labels) {
        throw InputError({out, "", "would hold rows for a board to train on, which need labels",
                          "leave out --no-labels, or write .csv or .npy"});
    }
    std::vector<std::filesystem::path> files{out};
    if (has_extension(out, {".npy"}) && !command.no_labels) files.push_back(labels_path(out));
    for (const auto& file : files) {
        check_output_file(file, command.header.overwrite, {command.data.file, command.data.labels});
    }

    const Dataset data = model.read({command.data.file, command.data.labels},
                                    command.no_labels ? Purpose::predicting : Purpose::training,
                                    command.overrides, task_of_rows(command.task, model));
    print_notes(data.notes());
    if (!command.no_labels && !data.has_labels() && data.table().target_count == 0) {
        throw InputError({data.file(), "", "has no labels", "give --labels, or add --no-labels"});
    }
    ThreadPool pool;
    const Dataset features = extract_features(model, data, command.drop, &pool);
    is_header ? replace_file(out, bytes_of(c_header(features, constant_name(command.header))))
              : save_features(features, out);
    print_message(fmt::format("wrote {} of {} to {}{}", counted(features.size(), "row"),
                              counted(features.feature_count(), "feature"), out,
                              files.size() > 1 ? " and " + files[1].string() : ""));
}

}  // namespace fedling::cli
