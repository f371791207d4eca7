#include <cstdlib>
#include <iostream>

#include <gtest/gtest.h>

#include "federation/fault_simulator.hpp"

namespace fedling::rig {
namespace {

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
    const char* text = std::getenv(name);
    return text == nullptr ? otherwise : std::stoull(text);
}

TEST(Faults, CauseNoHangAndNoWrongModel) {
    const std::uint64_t first = from_environment("FEDLING_FIRST_SEED", 0);
    const std::uint64_t seeds = from_environment("FEDLING_SEEDS", 300);
    std::uint64_t complete = 0;
    std::uint64_t abandoned = 0;
    std::uint64_t restarts = 0;
    std::uint64_t streams = 0;
    for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
        const FaultReport report = simulate_faults(seed);
        EXPECT_EQ(report.failure, "")
            << "replay: FEDLING_FIRST_SEED=" << seed << " FEDLING_SEEDS=1";
        complete += report.complete ? 1 : 0;
        abandoned += report.abandoned ? 1 : 0;
        restarts += report.restarts;
        streams += report.streams;
    }
    std::cout << seeds << " seeds, " << restarts << " restarts, " << streams << " streams; "
              << complete << " had every worker in every round, " << abandoned
              << " were abandoned and resumed\n";
    // Otherwise a leader that dropped workers at the first hiccup would pass.
    if (seeds >= 100) {
        EXPECT_GT(complete, seeds * 3 / 4);
    }
}

}  // namespace
}  // namespace fedling::rig
