#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include <fedling/job/job.hpp>
#include <fedling/lab/energy.hpp>
#include <fedling/lab/radio.hpp>

#include "lab/radio_link.hpp"
#include "lab/value_finder.hpp"

namespace fedling {

/// Throws InputError if bit errors are to reach values that the job's codec does not keep apart.
void check_codec_suits_channel(const Job& job);

/// A job's channel between its workers and its leader, and the account of what a run costs.
/// Use it on one thread.
class Air {
public:
    /// `job` is valid, has a `channel.snr_db`, and is borrowed. Throws InputError.
    explicit Air(const Job& job);

    /// Sends bytes that arrive intact, but for those that are then given to `expose`. The time up
    /// to now is the sender's. Throws RunError if the channel is too poor for the reliable link.
    void send(Role sender, std::uint32_t worker, MutableBytes bytes);
    /// Lets bit errors reach values that have been sent, unless the link has repaired them.
    void expose(MutableBytes values);
    /// Both of these, for the next bytes of the protocol's messages.
    void send_messages(Role sender, std::uint32_t worker, MutableBytes bytes);

    /// A failed run's error, with a better fix if bit errors are the likely cause.
    [[nodiscard]] RunError explain(const RunError& error) const;
    [[nodiscard]] ComputationMeter& meter() noexcept { return meter_; }
    [[nodiscard]] Costs costs();
    /// Those since the last call.
    [[nodiscard]] std::uint64_t take_retransmissions() {
        return std::exchange(retransmissions_, 0);
    }

private:
    const Job& job_;
    double capacity_;
    Radio radio_;
    Costs costs_;
    ValueFinder values_up_;
    ValueFinder values_down_;
    std::map<std::uint32_t, RadioLink> links_;
    ComputationMeter meter_;
    std::uint64_t retransmissions_ = 0;
};

}  // namespace fedling
