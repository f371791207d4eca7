#include <fedling/lab/classroom.hpp>

#include <fedling/support/error.hpp>

namespace fedling::swarm {
namespace {

constexpr std::uint32_t longest_repeat_delay = 50;
/// A board hears nothing while it starts, and so never hears its own last words.
constexpr Milliseconds starting_time = 100;

void check(const Settings& settings) {
    if (settings.is_valid()) return;
    throw InputError({.cause = "a device's settings are out of range",
                      .fix = "give it a group from 0 to 9, and a lesson from 1 to 3"});
}

}  // namespace

void Device::press(Contacts contacts, Instant now) {
    if (!is_on_) return;
    sense(held_ | contacts, now);
    sense(held_, now);
}

void Device::ground_pin_1(bool is_grounded, Instant now) {
    held_ = is_grounded ? pin_1 : 0;
    sense(held_, now);
}

void Device::power(bool is_on, Instant now) {
    is_on_ = is_on;
    if (is_on) restart(now);
    sense(held_, now);
}

SimulatedDevice::SimulatedDevice(const Settings& settings, std::uint64_t seed, Instant now)
    : seeds_(seed), node_(settings, seeds_.next(), now) {}

Device::Face SimulatedDevice::face(Instant now) const {
    return {node_.screen(now), node_.settings().group, node_.settings().role};
}

void SimulatedDevice::receive(const Packet& packet, Instant now) {
    if (now >= awake_at_) node_.receive(packet, now);
}

std::optional<Packet> SimulatedDevice::transmit(Instant now) {
    return node_.transmit(now);
}

void SimulatedDevice::restart(Instant now) {
    node_ = Node(node_.settings(), seeds_.next(), now);
    awake_at_ = now + starting_time;
}

Classroom::Classroom(RadioFaults radio_faults, std::uint64_t seed)
    : faults(radio_faults), random_(seed) {}

SimulatedDevice& Classroom::add(const Settings& settings) {
    check(settings);
    return emplace<SimulatedDevice>(settings, random_.next(), now_);
}

std::vector<SimulatedDevice*> Classroom::add_group(std::uint8_t group, std::uint8_t lesson,
                                                   std::uint16_t run) {
    check({.group = group, .lesson = lesson});
    std::vector<SimulatedDevice*> added;
    for (const Role role : swarm::lesson(lesson).roles()) {
        added.push_back(&add({group, role, lesson, run}));
    }
    return added;
}

void Classroom::remove(const Device& device) {
    std::erase_if(devices_, [&](const auto& entry) { return entry.get() == &device; });
    std::erase_if(repeats_, [&](const auto& entry) { return entry.second.sender == &device; });
}

void Classroom::run_for(Milliseconds duration) {
    for (const Instant end = now_ + duration; now_ < end; ++now_) {
        for (const std::unique_ptr<Device>& device : devices_) {
            const std::optional<Packet> packet = device->transmit(now_);
            if (!packet || !device->is_on()) continue;
            ++packets_sent_;
            const Transmission transmission{*packet, device.get()};
            deliver(transmission);
            if (happens(faults.repeats)) {
                repeats_.emplace(now_ + random_.below(longest_repeat_delay), transmission);
            }
        }
        while (!repeats_.empty() && repeats_.begin()->first <= now_) {
            deliver(repeats_.extract(repeats_.begin()).mapped());
        }
    }
}

void Classroom::deliver(const Transmission& transmission) {
    for (const std::unique_ptr<Device>& device : devices_) {
        if (device.get() == transmission.sender || !device->is_on() || happens(faults.loss))
            continue;
        device->receive(transmission.packet, now_);
    }
    if (!happens(faults.loss)) monitor_.hear(transmission.packet, now_);
}

}  // namespace fedling::swarm
