#include <fedling/lab/energy.hpp>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <string>
#include <utility>

#include <fmt/core.h>

#include <fedling/lab/radio.hpp>

namespace fedling {
namespace {

template <typename Value>
std::optional<Value> read_value(const std::filesystem::path& path) {
    Value value{};
    return std::ifstream(path) >> value ? std::optional(value) : std::nullopt;
}

double thread_seconds() noexcept {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

/// Reading the clock is a system call, which takes as long as a small model's batch does.
double seconds_to_read_clock() noexcept {
    double least = INFINITY;
    for (int trial = 0; trial < 16; ++trial) {
        const double start = thread_seconds();
        least = std::min(least, thread_seconds() - start);
    }
    return least;
}

}  // namespace

double transmission_joules(std::uint64_t bits, const JobChannel& channel, const JobEnergy& energy) {
    return energy.transmit_watts * static_cast<double>(bits) /
           capacity(channel, energy.bandwidth_hz);
}

EnergyCounter::EnergyCounter(const std::filesystem::path& powercap) {
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(powercap, absent)) {
        // The other zones are parts of a package, or count the same one by another way.
        const std::filesystem::path& zone = entry.path();
        if (!zone.filename().string().starts_with("intel-rapl:") ||
            !read_value<std::string>(zone / "name").value_or("").starts_with("package")) {
            continue;
        }
        const std::filesystem::path file = zone / "energy_uj";
        packages_.push_back({file,
                             read_value<std::uint64_t>(zone / "max_energy_range_uj").value_or(0),
                             read_value<std::uint64_t>(file).value_or(0)});
    }
}

std::optional<double> EnergyCounter::joules() {
    if (packages_.empty()) return std::nullopt;
    for (Package& package : packages_) {
        const auto now = read_value<std::uint64_t>(package.file);
        if (!now) return std::nullopt;
        microjoules_ += *now + (*now < package.latest ? package.range : 0) - package.latest;
        package.latest = *now;
    }
    return static_cast<double>(microjoules_) / 1e6;
}

ComputationMeter::ComputationMeter(EnergyCounter counter)
    : counter_(std::move(counter)),
      reading_seconds_(seconds_to_read_clock()),
      charged_until_(thread_seconds()),
      counter_read_at_(charged_until_) {}

void ComputationMeter::charge(Party party) {
    constexpr double seconds_between_readings = 10;
    const double now = thread_seconds();
    const double elapsed = now - std::exchange(charged_until_, now);
    const double own = std::min(elapsed, reading_seconds_);
    seconds_[static_cast<std::size_t>(party)] += elapsed - own;
    seconds_[static_cast<std::size_t>(Party::neither)] += own;
    if (now - counter_read_at_ < seconds_between_readings) return;
    counter_read_at_ = now;
    static_cast<void>(counter_.joules());
}

Computation ComputationMeter::total(const JobEnergy& energy) {
    charge(Party::neither);
    const auto [device, leader, neither] = seconds_;
    const double seconds = device + leader + neither;
    // A virtual machine may show counters that never move.
    const double joules = counter_.joules().value_or(0);
    const bool is_measured = joules > 0 && seconds > 0;
    const double watts = is_measured ? joules / seconds : energy.cpu_watts;
    return {device, leader, device * watts, leader * watts, is_measured};
}

Record Costs::record() const {
    return {{"bits_up", bits_up},
            {"bits_down", bits_down},
            {"exposed_bits", exposed_bits},
            {"bit_errors", bit_errors},
            {"uplink_joules", uplink_joules},
            {"downlink_joules", downlink_joules},
            {"communication_energy", "estimated"},
            {"device_cpu_seconds", computation.device_seconds},
            {"leader_cpu_seconds", computation.leader_seconds},
            {"device_joules", computation.device_joules},
            {"leader_joules", computation.leader_joules},
            {"computation_energy", computation.source()}};
}

std::string describe(const Costs& costs) {
    return fmt::format(
        "the radio sent {} bits, {} of them wrong, for {:.3g} J (estimated); the workers computed "
        "for {:.3g} J ({})",
        costs.bits_up + costs.bits_down, costs.bit_errors,
        costs.uplink_joules + costs.downlink_joules, costs.computation.device_joules,
        costs.computation.source());
}

}  // namespace fedling
