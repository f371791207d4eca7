#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include <fedling/spec/time.hpp>

namespace fedling {

enum class StrategyType : std::uint8_t {
    fedavg,   ///< The sampled workers train side by side, and their results are averaged.
    replace,  ///< The model passes from worker to worker, each result replacing the last.
    fedprox,  ///< `fedavg`, with the workers held near the model that they were sent.
    fedavgm,  ///< `fedavg`, with momentum on the leader.
    fedadam,  ///< `fedavg`, with Adam on the leader.
    median,
    trimmed_mean,
    norm_clipping,
};

/// What a worker's result counts for in an average.
enum class Weighting : std::uint8_t { examples, equal };

/// How weights are written on the wire.
enum class CodecType : std::uint8_t {
    float32,
    float16,
    int8,     ///< Changes, at a byte for each weight.
    compact,  ///< Changes, coarsely rounded and entropy-coded. Later ones make up for the rounding.
};

struct CodecSettings {
    static constexpr float finest_step = 0.125F;
    static constexpr float coarsest_step = 12;  // Steps seldom stay this coarse for long.

    CodecType type = CodecType::float32;
    /// What `compact` rounds to, as a multiple of the typical change. Larger sends fewer bytes.
    float step = 3.5F;
};

/// Split learning: the workers take turns at training the first layers, and the leader the rest.
struct SplitSettings {
    std::uint8_t cut = 0;                  ///< The workers' layers. 0 leaves the model whole.
    CodecType codec = CodecType::float32;  ///< Of activations and gradients; not `compact`.

    bool operator==(const SplitSettings&) const = default;
};

struct FederationSettings {
    std::uint32_t workers = 2;  ///< Round 1 waits for this many. A leader that trains is one.
    std::uint32_t rounds = 10;
    std::uint32_t local_epochs = 1;
    float fraction = 1;  ///< The share of the workers that each round samples; at least one.
    StrategyType strategy = StrategyType::fedavg;
    Weighting weighting = Weighting::examples;
    CodecType codec = CodecType::float32;
    float compact_step = CodecSettings{}.step;
    /// The share of a round's workers that must answer before it may end without the others.
    float quorum = 0.5F;
    /// A round ends this long after it began, if it has its quorum. 0 sets no such limit: the
    /// round then waits for every worker that is making progress.
    Milliseconds round_deadline = 0;
    /// How long a round waits for a worker that is gone or makes no progress.
    Milliseconds worker_timeout = 60'000;
    /// How long the leader waits without a quorum before it gives up.
    Milliseconds abandon_after = 600'000;
    SplitSettings split;

    /// How many of so many workers a round samples.
    [[nodiscard]] std::uint32_t sample_size(std::size_t available) const noexcept {
        const float share = fraction * static_cast<float>(available);
        return share < 1 ? 1 : static_cast<std::uint32_t>(std::lround(share));
    }
    [[nodiscard]] CodecSettings codec_settings() const noexcept { return {codec, compact_step}; }

    bool operator==(const FederationSettings&) const = default;
};

}  // namespace fedling
