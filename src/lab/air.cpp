#include "lab/air.hpp"

#include <fmt/core.h>

namespace fedling {

using Party = ComputationMeter::Party;

void check_codec_suits_channel(const Job& job) {
    if (job.channel.mode != ChannelMode::errors || job.federation.codec != CodecType::compact)
        return;
    throw InputError({job.source, "federation.codec",
                      "is compact, in which one wrong bit ruins all that follows",
                      "use int8, or set channel.mode to retransmit"});
}

Air::Air(const Job& job)
    : job_(job),
      capacity_(capacity(job.channel, job.energy.bandwidth_hz)),
      radio_(job.channel, derive_seed(job.seed, "channel")),
      values_up_(job),
      values_down_(job) {
    check_codec_suits_channel(job);
}

void Air::send(Role sender, std::uint32_t worker, MutableBytes bytes) {
    const bool is_up = sender == Role::worker;
    meter_.charge(is_up ? Party::device : Party::leader);
    if (job_.channel.mode == ChannelMode::errors) {
        (is_up ? costs_.bits_up : costs_.bits_down) += std::uint64_t{8} * bytes.size();
        return;
    }
    if (bytes.empty()) return;
    RadioLink& link =
        links_.try_emplace(worker, job_.channel, capacity_, radio_, costs_).first->second;
    const std::uint16_t earlier_repeats = link.repeats();
    if (!link.carry(sender, bytes)) {
        throw RunError({job_.source, "channel.snr_db",
                        fmt::format("at {:g} dB hardly a packet of {} bytes arrives whole",
                                    *job_.channel.snr_db, job_.channel.packet_bytes),
                        "raise it, or lower channel.packet_bytes"});
    }
    retransmissions_ += static_cast<std::uint16_t>(link.repeats() - earlier_repeats);
    meter_.charge(Party::neither);
}

void Air::expose(MutableBytes values) {
    if (job_.channel.mode != ChannelMode::errors) return;
    costs_.exposed_bits += std::uint64_t{8} * values.size();
    costs_.bit_errors += radio_.send(values);
    meter_.charge(Party::neither);
}

void Air::send_messages(Role sender, std::uint32_t worker, MutableBytes bytes) {
    send(sender, worker, bytes);
    ValueFinder& values = sender == Role::worker ? values_up_ : values_down_;
    values.scan(bytes, [this](MutableBytes run) { expose(run); });
}

RunError Air::explain(const RunError& error) const {
    const JobFederation& federation = job_.federation;
    const bool has_floats =
        federation.codec != CodecType::int8 ||
        (federation.split.cut != 0 && federation.split.codec != CodecType::int8);
    Diagnosis why = error.diagnosis();
    if (job_.channel.mode == ChannelMode::errors && costs_.bit_errors > 0 && has_floats) {
        why.fix =
            "one wrong bit can make a float huge: use the int8 codecs, or set channel.mode "
            "to retransmit";
    }
    return RunError(why);
}

Costs Air::costs() {
    Costs costs = costs_;
    costs.uplink_joules = transmission_joules(costs.bits_up, job_.channel, job_.energy);
    costs.downlink_joules = transmission_joules(costs.bits_down, job_.channel, job_.energy);
    costs.computation = meter_.total(job_.energy);
    return costs;
}

}  // namespace fedling
