#include "runtime/link_wording.hpp"

#include <string>
#include <utility>

#include <fmt/core.h>

#include <fedling/support/text.hpp>

namespace fedling {

Diagnosis describe(const LinkFault& fault, Role role) {
    const bool is_worker = role == Role::worker;
    const std::string peer = is_worker ? "the leader" : "the worker";
    const std::string name = in_quotes(fault.name);
    const std::string make_worker_key =
        "make a key from the leader's: `fedling keygen --fleet FLEET.key --name NAME --out "
        "NAME.key`";

    switch (fault.end) {
        case LinkEnd::closed_here: return {.cause = "this end closed the connection"};
        case LinkEnd::closed_by_peer: return {.cause = peer + " closed the connection"};
        case LinkEnd::connection_lost: return {.cause = "the connection was lost"};
        case LinkEnd::turn_over: return {.cause = "it is another peer's turn"};
        case LinkEnd::peer_restarted: return {.cause = peer + " restarted"};
        case LinkEnd::timed_out: return {.cause = "the peer did not finish its handshake in time"};
        case LinkEnd::not_fedling:
            return {.cause = "the peer does not speak Fedling's protocol",
                    .fix = is_worker ? "check the address and the port" : ""};
        case LinkEnd::not_proven:
            return {.cause =
                        "the peer did not prove its key: the handshake was replayed or altered"};
        case LinkEnd::altered: return {.cause = "a message was altered on its way from " + peer};
        case LinkEnd::same_role:
            return {.cause = is_worker ? "the peer is a worker too" : "the peer is a leader too",
                    .fix = "join each worker to a leader"};
        case LinkEnd::wrong_version:
            return {
                .cause = fmt::format("{} speaks version {} of the link, and this end version {}",
                                     peer, fault.peer_version, link_version),
                .fix = fmt::format("update Fedling at {}",
                                   fault.peer_version < link_version ? peer : "this end")};
        case LinkEnd::no_key_here:
            return {.cause = peer + " has a key, and this end has none",
                    .fix = is_worker ? make_worker_key + ", and pass it with `--key`"
                                     : "start the leader with `--key` and the fleet's key file"};
        case LinkEnd::no_key_at_peer:
            return {.cause = peer + " has no key, and this end has one",
                    .fix = is_worker ? "start the leader with `--key` and the fleet's key file"
                                     : make_worker_key + ", and give it to the worker"};
        case LinkEnd::wrong_key:
            return {.cause = "the key of " + name + " is not from the leader's fleet",
                    .fix = make_worker_key};
        case LinkEnd::revoked:
            return {.cause = "the name " + name + " is revoked",
                    .fix = "to let the device in again, make it a key under a new name"};
        case LinkEnd::no_entropy: return {.cause = "this end has no source of random numbers"};
    }
    return {};
}

std::string line_of(Diagnosis diagnosis) {
    if (!diagnosis.fix.empty())
        diagnosis.cause += " (fix: " + std::exchange(diagnosis.fix, {}) + ')';
    return Error(std::move(diagnosis)).what();
}

}  // namespace fedling
