#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <fedling/support/error.hpp>
#include <fedling/transports/ble.hpp>

#include "bus.hpp"

namespace fedling::ble {

inline constexpr const char* adapter_interface = "org.bluez.Adapter1";
inline constexpr const char* device_interface = "org.bluez.Device1";
inline constexpr const char* characteristic_interface = "org.bluez.GattCharacteristic1";

/// Why an adapter cannot be used.
struct Trouble {
    Diagnosis diagnosis;
    bool is_only_off = false;
};

/// Words bluetoothd's refusal to do something, such as "scan".
[[nodiscard]] Diagnosis explain(const std::string& action, const BusError& error);

/// One Bluetooth adapter, and a copy of what bluetoothd knows of it. It follows the adapter, the
/// daemon and the bus as they come and go.
class Adapter {
public:
    /// Without a `name`, it takes the first that is on. Whatever uses `bus` must be given up when
    /// `changed` finds the adapter no longer ready.
    Adapter(EventLoop& loop, std::string name, std::function<void()> changed);

    [[nodiscard]] bool is_ready() const noexcept { return !path_.empty(); }
    /// Nothing while it is ready, or while the first answer is still to come.
    [[nodiscard]] const std::optional<Trouble>& trouble() const noexcept { return trouble_; }

    [[nodiscard]] Bus& bus() noexcept { return *bus_; }
    [[nodiscard]] const std::string& path() const noexcept { return path_; }
    /// Empty if there is no such object.
    [[nodiscard]] const Properties& properties(const std::string& path,
                                               const char* interface) const;

    /// The devices with Fedling's service that a scan has heard, or that are connected.
    [[nodiscard]] std::vector<BlePeer> peers() const;
    [[nodiscard]] std::string path_of_device(std::string address) const;
    /// The path of a device's characteristic, or nothing.
    [[nodiscard]] std::string find_characteristic(const std::string& device,
                                                  const char* uuid) const;

    /// Takes the notifications that come by signal rather than by socket.
    std::function<void(const std::string& characteristic, Packet)> on_notification;

private:
    void reconnect();
    void list_objects();
    void on_signal(Message& signal);
    void fail(Diagnosis why);
    void choose();
    [[nodiscard]] Trouble diagnose(const Names& adapters) const;

    EventLoop& loop_;
    std::string wanted_;
    std::function<void()> changed_;
    Timer retry_;

    std::unique_ptr<Bus> bus_;
    bool has_bus_ = false;
    Slot signals_;
    Slot restarts_;
    Slot listing_;

    std::optional<Objects> objects_;
    std::string path_;
    std::optional<Trouble> trouble_;
};

}  // namespace fedling::ble
