#include <fedling/runtime/capture.hpp>

#include <fmt/core.h>

#include <fedling/support/text.hpp>
#include <fedling/transports/serial.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace fedling::cli {

void run(const CaptureCommand& command) {
    TransportRegistry transports;
    register_serial(transports);
    const std::uint32_t saved =
        capture(transports, {.url = command.url,
                             .out = command.out,
                             .label = command.label,
                             .count = command.count,
                             .columns = command.columns,
                             .window = command.window,
                             .stop_on_signal = true,
                             .log = [](const std::string& line) { print_message(line); }});
    print_result(fmt::format("added {} of {} to {}", counted(saved, "sample"),
                             in_quotes(command.label), command.out));
}

}  // namespace fedling::cli
