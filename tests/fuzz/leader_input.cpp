// Spoils the messages that a leader receives.

#include "fuzz/tampered_federation.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using fedling::rig::TamperedFederation;
    TamperedFederation(TamperedFederation::Victim::leader, std::as_bytes(std::span(data, size)))
        .run();
    return 0;
}
