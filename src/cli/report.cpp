#include <filesystem>

#include <fedling/report/run_report.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/output_file.hpp"

namespace fedling::cli {

void run(const ReportCommand& command) {
    const std::vector<std::filesystem::path> runs(command.runs.begin(), command.runs.end());
    const Page page = overlay_page(runs);
    check_output_file(command.out, command.overwrite);
    page.save(command.out);
    print_result("saved " + command.out);
}

}  // namespace fedling::cli
