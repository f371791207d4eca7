#pragma once

#include <algorithm>

#include "federation/bench.hpp"

namespace fedling::rig {

/// Runs a real federation while a script spoils the input of one side. Altering honest traffic
/// takes the fuzzer past the digests, which it could not guess.
///
/// The script is a byte of settings, and then steps that each start with a byte for what to do.
class TamperedFederation {
public:
    enum class Victim : std::uint8_t { leader, worker };

    TamperedFederation(Victim victim, Bytes script)
        : victim_(victim),
          script_(script),
          settings_(script_.read<std::uint8_t>()),
          bench_(scenario(settings_)) {
        for (const char* name : {"a", "b", "c"}) {
            Bench::Seat& seat = bench_.add(name);
            seat.samples_per_step = 16;
            seat.bytes_per_step = 512;
            seat.worker->summary = summary_bytes(30, {"0", "1", "2"}, {"w", "x", "y", "z"},
                                                 std::vector<Moments>(4, {30, 1, 2}));
        }
        bench_.seats.back().worker->has_codec_memory = (settings_ & 64) == 0;
        (victim == Victim::leader ? bench_.tamper_up : bench_.tamper_down) =
            [this](MutableBytes bytes) { overwrite(bytes); };
    }

    void run() {
        for (int steps = 0; steps < 80 && !script_.rest().empty(); ++steps) {
            act(script_.read<std::uint8_t>());
            bench_.step();
            FEDLING_ASSERT(!check_weights(bench_.leader->saved.model));
        }
    }

private:
    static Scenario scenario(std::uint8_t bits) {
        Scenario result{.layers = {dense(3, Activation::softmax)},
                        .federation = {.fraction = (bits & 1) != 0 ? 0.5F : 1,
                                       .strategy = (bits & 2) != 0 ? StrategyType::replace
                                                                   : StrategyType::fedavg,
                                       .codec = static_cast<CodecType>(bits >> 4 & 3),
                                       .round_deadline = (bits & 4) != 0 ? 700 : 0,
                                       .worker_timeout = 2400,
                                       .abandon_after = 5000},
                        .send_at_once = (bits & 8) != 0};
        if ((bits & 128) != 0) {
            result.layers.insert(result.layers.begin(), dense(2, Activation::relu));
            result.federation.split = {1, static_cast<CodecType>((bits >> 4 & 3) % 3)};
        }
        return result;
    }

    void act(std::uint8_t action) {
        Bench::Seat& seat = bench_.seats[action / 8 % bench_.seats.size()];
        switch (action % 8) {
            case 1:
                bytes_to_skip_ = script_.read<std::uint16_t>() % 1024;
                patch_ = script_.read_bytes(script_.read<std::uint8_t>() % 16);
                return;
            case 2: return insert(seat, script_.read_bytes(script_.read<std::uint8_t>()));
            case 3: return bench_.hang_up(seat);
            case 4: return bench_.restart_leader();
            case 5: seat.cut = !seat.cut; return;
            case 6: seat.bytes_per_step = 1 + script_.read<std::uint8_t>(); return;
            default: return;
        }
    }

    void insert(const Bench::Seat& seat, Bytes bytes) const {
        if (victim_ == Victim::worker) return seat->receive(bytes);
        if (seat.connection) bench_.leader->protocol.receive(*seat.connection, bytes);
    }

    void overwrite(MutableBytes bytes) {
        const std::size_t skipped = std::min(bytes_to_skip_, bytes.size());
        bytes_to_skip_ -= skipped;
        const std::size_t count = std::min(patch_.size(), bytes.size() - skipped);
        std::copy_n(patch_.begin(), count, bytes.subspan(skipped).begin());
        patch_ = patch_.subspan(count);
    }

    Victim victim_;
    ByteReader script_;
    std::uint8_t settings_;
    Bench bench_;
    std::size_t bytes_to_skip_ = 0;
    Bytes patch_;
};

}  // namespace fedling::rig
