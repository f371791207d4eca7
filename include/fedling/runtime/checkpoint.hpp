#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <fedling/report/worker_totals.hpp>
#include <fedling/spec/bytes.hpp>

namespace fedling {

/// What a run has used so far, across restarts.
struct RunTotals {
    std::uint64_t bytes_up = 0;
    std::uint64_t bytes_down = 0;
    std::uint64_t rejected_updates = 0;
    double seconds = 0;

    bool operator==(const RunTotals&) const = default;
};

/// All that a leader needs to go on after a round (see docs/federation.md).
struct Checkpoint {
    struct Member {
        std::string name;
        std::uint32_t rows = 0;
        bool lapsed = false;
        std::uint32_t counted_in = 0;
        WorkerTotals totals;

        bool operator==(const Member&) const = default;
    };

    /// The model that early stopping would go back to. It has no parameters if there is none.
    struct Best {
        std::uint32_t round = 0;
        std::vector<float> parameters;

        bool operator==(const Best&) const = default;
    };

    std::string job;  ///< From `to_json`.
    std::uint32_t rounds_done = 0;
    RunTotals totals;
    std::vector<std::byte> schema;  ///< An encoded `SchemaView`.
    std::vector<Member> roster;
    std::vector<float> parameters;
    std::vector<std::byte> strategy_state;
    std::vector<std::byte> codec_state;
    Best best;

    bool operator==(const Checkpoint&) const = default;
};

[[nodiscard]] std::vector<std::byte> encode_checkpoint(const Checkpoint& checkpoint);
/// Throws InputError, which names `file`.
[[nodiscard]] Checkpoint decode_checkpoint(Bytes bytes, const std::string& file);

}  // namespace fedling
