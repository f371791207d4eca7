#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <fedling/lab/swarm_monitor.hpp>
#include <fedling/swarm/node.hpp>

namespace fedling::swarm {

/// A micro:bit in a `Classroom`.
class Device {
public:
    struct Face {
        Screen screen = 0;
        std::uint8_t group = 0;
        Role role = Role::a;
    };

    virtual ~Device() = default;

    /// Presses buttons, or touches the logo, and lets go.
    void press(Contacts contacts, Instant now);
    void ground_pin_1(bool is_grounded, Instant now);
    /// Turning it on restarts it, even if it was on.
    void power(bool is_on, Instant now);

    [[nodiscard]] bool is_grounded() const noexcept { return held_ != 0; }
    [[nodiscard]] bool is_on() const noexcept { return is_on_; }

    [[nodiscard]] virtual Face face(Instant now) const = 0;
    virtual void receive(const Packet& packet, Instant now) = 0;
    /// Called every millisecond.
    [[nodiscard]] virtual std::optional<Packet> transmit(Instant now) = 0;

private:
    virtual void sense(Contacts contacts, Instant now) = 0;
    virtual void restart(Instant now) = 0;

    Contacts held_ = 0;
    bool is_on_ = true;
};

/// A device that is just the node's code, in this process.
class SimulatedDevice final : public Device {
public:
    SimulatedDevice(const Settings& settings, std::uint64_t seed, Instant now);

    [[nodiscard]] const Node& node() const noexcept { return node_; }

    [[nodiscard]] Face face(Instant now) const override;
    void receive(const Packet& packet, Instant now) override;
    [[nodiscard]] std::optional<Packet> transmit(Instant now) override;

private:
    void sense(Contacts contacts, Instant now) override { node_.sense(contacts, now); }
    void restart(Instant now) override;

    Random seeds_;
    Node node_;
    Instant awake_at_ = 0;
};

struct RadioFaults {
    float loss = 0;     ///< The chance that a listener misses a packet. Each has its own luck.
    float repeats = 0;  ///< The chance that a packet comes again up to 50 ms late, out of order.
};

/// Devices and a monitor on one simulated radio channel, in simulated time. A seed replays it.
class Classroom {
public:
    explicit Classroom(RadioFaults radio_faults = {}, std::uint64_t seed = 0);

    /// Throws `InputError` unless the settings are valid.
    SimulatedDevice& add(const Settings& settings);
    /// Adds a device for each role of the lesson, in the order of `Role`.
    std::vector<SimulatedDevice*> add_group(std::uint8_t group, std::uint8_t lesson,
                                            std::uint16_t run = 0);
    /// Adds a device of any other kind, such as an emulated board.
    template <typename Kind, typename... Arguments>
    Kind& emplace(Arguments&&... arguments) {
        return static_cast<Kind&>(
            *devices_.emplace_back(std::make_unique<Kind>(std::forward<Arguments>(arguments)...)));
    }
    void remove(const Device& device);

    void run_for(Milliseconds duration);
    [[nodiscard]] Instant now() const noexcept { return now_; }
    [[nodiscard]] const Monitor& monitor() const noexcept { return monitor_; }
    [[nodiscard]] std::uint64_t packets_sent() const noexcept { return packets_sent_; }

    RadioFaults faults;

private:
    struct Transmission {
        Packet packet;
        const Device* sender;
    };

    void deliver(const Transmission& transmission);
    [[nodiscard]] bool happens(float chance) { return random_.uniform() < chance; }

    Random random_;
    Instant now_ = 0;
    std::vector<std::unique_ptr<Device>> devices_;
    std::multimap<Instant, Transmission> repeats_;
    Monitor monitor_;
    std::uint64_t packets_sent_ = 0;
};

}  // namespace fedling::swarm
