#include <fmt/core.h>

#include <fedling/formats/exchange.hpp>
#include <fedling/runtime/model.hpp>
#include <fedling/support/model_fault.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/output_file.hpp"

namespace fedling::cli {

void run(const ImportCommand& command) {
    check_extension(command.out, {".safetensors"});
    check_output_file(command.out, command.overwrite);
    ImportedModel imported =
        import_model(command.file, {command.classes, command.softmax, command.divide_by});
    print_notes(imported.notes);
    const Model model(std::move(imported.contents));
    model.save(command.out);
    const JobModel& layers = model.contents().model;
    print_result(fmt::format("input {}; {}", fedling::describe(layers.input.axes()),
                             fedling::describe(layers)));
    print_message("wrote " + command.out);
}

}  // namespace fedling::cli
