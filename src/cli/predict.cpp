#include <fmt/core.h>

#include <fedling/data/images.hpp>
#include <fedling/runtime/model.hpp>
#include <fedling/support/text.hpp>
#include <fedling/support/thread_pool.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/output_file.hpp"

namespace fedling::cli {
namespace {

void check_destination(const PredictCommand& command) {
    const std::filesystem::path out = command.out;
    std::error_code ignored;
    if (out == "/dev/stdout" || std::filesystem::is_other(out, ignored)) return;  // These take CSV.
    check_extension(out, {".csv", ".npy"});
    check_output_file(out, command.overwrite, {command.data});
}

}  // namespace

void run(const PredictCommand& command) {
    const Model model = Model::load(command.model);
    check_destination(command);
    const Dataset data = model.read({command.data}, Purpose::predicting, command.overrides);
    print_notes(data.notes());
    ThreadPool pool;
    const Predictions outputs = model.predict(data, &pool);
    save_predictions(outputs, model.schema(), command.out, image_names(data));
    print_message(fmt::format("wrote {} of {} to {}", counted(outputs.rows, "row"),
                              counted(outputs.columns, "output"), command.out));
}

}  // namespace fedling::cli
