#include <filesystem>

#include <fedling/report/run_report.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace fedling::cli {

void run(const ReportCommand& command) {
    const std::vector<std::filesystem::path> runs(command.runs.begin(), command.runs.end());
    const Page page = overlay_page(runs);
    std::error_code ignored;
    if (!command.overwrite && std::filesystem::exists(command.out, ignored)) {
        throw InputError(
            {command.out, "", "already exists", "give --out another name, or add --overwrite"});
    }
    page.save(command.out);
    print_result("saved " + command.out);
}

}  // namespace fedling::cli
