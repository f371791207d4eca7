#include <filesystem>
#include <string>

#include <fedling/lab/swarm_page.hpp>
#include <fedling/transports/serial.hpp>
#include <fedling/transports/tcp.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace fedling::cli {
namespace {

swarm::PageOptions options_of(const SwarmCommand& command) {
    swarm::PageOptions options{.port = command.web,
                               .monitor = command.monitor,
                               .lesson = static_cast<std::uint8_t>(command.lesson),
                               .loss = command.loss,
                               .seed = command.seed,
                               .log = print_message};
    if (command.hub) {
        options.hub = "tcp://127.0.0.1:" + std::to_string(*command.hub);
        options.groups = 0;  // They would clash with the boards, which start in group 0.
    }
    if (command.groups) options.groups = static_cast<std::uint8_t>(*command.groups);
    if (!command.monitor.empty() && !command.monitor.starts_with("serial:")) {
        options.monitor = "serial://" + std::filesystem::absolute(command.monitor).string();
    }
    return options;
}

}  // namespace

void run(const SwarmCommand& command) {
    TransportRegistry transports;
    register_serial(transports);
    register_tcp(transports);
    EventLoop loop;
    loop.on_interrupt([&loop] { loop.stop(); });

    const swarm::ClassPage page(loop, transports, options_of(command));
    if (command.hub) {
        const std::string port = std::to_string(*Url::parse(page.hub_url()).port);
        print_message("start each emulated board with -serial tcp:127.0.0.1:" + port);
    }
    print_message("open " + page.url() + " in a browser; Ctrl-C stops it");
    loop.run();
}

}  // namespace fedling::cli
