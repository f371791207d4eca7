#include <fmt/core.h>

#include <fedling/runtime/model.hpp>
#include <fedling/support/text.hpp>
#include <fedling/support/thread_pool.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace fedling::cli {

void run(const EvaluateCommand& command) {
    const Model model = Model::load(command.model);
    const Dataset data =
        model.read({command.data.file, command.data.labels}, Purpose::testing, command.overrides);
    print_notes(data.notes());
    ThreadPool pool;
    const Evaluation test = model.evaluate(data, &pool);
    if (command.json) return print_json(test.record());
    print_result(fmt::format("{} on {}", describe(test), counted(test.examples, "row")));
}

}  // namespace fedling::cli
