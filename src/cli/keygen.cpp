#include <fmt/core.h>

#include <fedling/runtime/key.hpp>
#include <fedling/support/error.hpp>
#include <fedling/support/text.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace fedling::cli {

void run(const KeygenCommand& command) {
    if (command.revoke) {
        const bool is_new = Key::revoke(command.fleet, *command.revoke);
        print_message(fmt::format("{} {} in {}", in_quotes(*command.revoke),
                                  is_new ? "is now revoked" : "was already revoked",
                                  command.fleet));
    } else if (command.out.empty()) {
        throw InputError({.cause = "--out is required", .fix = "see fedling keygen --help"});
    } else if (command.name) {
        Key::load(command.fleet).for_worker(*command.name).save(command.out);
        print_message(fmt::format("wrote the key of {} to {}; give it to that worker with --key",
                                  in_quotes(*command.name), command.out));
    } else if (!command.fleet.empty()) {
        throw InputError({.cause = "a worker's key needs a name", .fix = "add --name NAME"});
    } else {
        Key::new_fleet().save(command.out);
        print_message("wrote a new fleet's key to " + command.out +
                      "; give it to the leader alone, with --key");
        print_message("make each worker's with: fedling keygen --fleet " + command.out +
                      " --name NAME --out NAME.key");
    }
}

}  // namespace fedling::cli
