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

void run(const FeaturesCommand& command) {
    const Model model = Model::load(command.model);
    const std::string& out = command.header.out;
    const std::string extension = lower_case(std::filesystem::path(out).extension().string());
    const bool is_header = extension == ".h" || extension == ".hpp";
    if (!is_header && extension != ".csv" && extension != ".npy") {
        throw InputError({out, "", "has no known format", "end its name in .csv, .npy or .h"});
    }
    if (is_header && command.no_labels) {
        throw InputError({out, "", "would hold rows for a board to train on, which need labels",
                          "leave out --no-labels, or write .csv or .npy"});
    }
    std::vector<std::filesystem::path> files{out};
    if (extension == ".npy" && !command.no_labels) files.push_back(labels_path(out));
    for (const auto& file : files) {
        check_output_file(file, command.header.overwrite, {command.data.file, command.data.labels});
    }

    const Dataset data =
        model.read({command.data.file, command.data.labels},
                   command.no_labels ? Purpose::predicting : Purpose::training, command.overrides);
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
