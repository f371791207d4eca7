#include "adapter.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

#include <fedling/c_api/gatt.h>
#include <fedling/support/text.hpp>

namespace fedling::ble {
namespace {

constexpr Milliseconds adapter_retry_interval = 2000;
constexpr std::string_view adapter_prefix = "/org/bluez/";

Diagnosis no_daemon() {
    return {.cause = "bluetoothd is not running",
            .fix = "run `sudo systemctl start bluetooth`; it comes in the package bluez"};
}

Diagnosis no_bus(const std::string& why) {
    return {.cause = "the system's D-Bus, and so bluetoothd, cannot be reached (" + why + ")",
            .fix = "run `sudo systemctl start dbus bluetooth`; in a container, mount /run/dbus"};
}

/// `kind` is "soft" or "hard". BlueZ tells this only with its experimental features on.
bool is_blocked(const std::string& adapter, const char* kind) {
    std::error_code ignored;
    for (const auto& entry :
         std::filesystem::directory_iterator("/sys/class/bluetooth/" + adapter, ignored)) {
        if (entry.path().filename().string().starts_with("rfkill") &&
            std::ifstream(entry.path() / kind).get() == '1') {
            return true;
        }
    }
    return false;
}

}  // namespace

Diagnosis explain(const std::string& action, const BusError& error) {
    if (error.is("ServiceUnknown") || error.is("NameHasNoOwner")) return no_daemon();
    if (error.is("AccessDenied")) {
        return {.cause = "D-Bus does not let this user talk to bluetoothd",
                .fix =
                    "run `sudo usermod -aG bluetooth $USER` and log in again, or allow the "
                    "user in /etc/dbus-1/system.d/bluetooth.conf"};
    }
    if (error.is("UnknownMethod") || error.is("NotSupported")) {
        return {.cause = "the adapter cannot " + action + " over Bluetooth Low Energy",
                .fix =
                    "use one of Bluetooth 4.0 or later, and check that ControllerMode in "
                    "/etc/bluetooth/main.conf is not bredr"};
    }
    return {.cause = "bluetoothd could not " + action + " (" + error.text + ")",
            .fix = "if this lasts, run `sudo systemctl restart bluetooth`"};
}

Adapter::Adapter(EventLoop& loop, std::string name, std::function<void()> changed)
    : loop_(loop),
      wanted_(std::move(name)),
      changed_(std::move(changed)),
      retry_(loop, [this] { has_bus_ ? list_objects() : reconnect(); }) {
    retry_.set(EventLoop::now());
}

void Adapter::reconnect() {
    signals_ = restarts_ = listing_ = nullptr;
    try {
        bus_ = std::make_unique<Bus>(loop_, [this] {
            has_bus_ = false;
            fail(no_bus("it closed the connection"));
        });
    } catch (const std::system_error& error) {
        return fail(no_bus(error.code().message()));
    }
    has_bus_ = true;
    signals_ = bus_->subscribe("type='signal',sender='org.bluez'",
                               [this](Message& signal) { on_signal(signal); });
    restarts_ = bus_->subscribe(
        "type='signal',sender='org.freedesktop.DBus',member='NameOwnerChanged',arg0='org.bluez'",
        [this](Message&) { fail(no_daemon()); });
    list_objects();
}

void Adapter::list_objects() {
    listing_ = bus_->call({"/", "org.freedesktop.DBus.ObjectManager", "GetManagedObjects"}, {},
                          [this](Message& reply) {
                              if (const auto error = reply.error()) {
                                  return fail(explain("list its adapters", *error));
                              }
                              objects_ = reply.read_objects();
                              choose();
                          });
}

void Adapter::on_signal(Message& signal) {
    if (!objects_) return;
    const std::string member = signal.member();
    if (member == "InterfacesAdded") {
        Interfaces& object = (*objects_)[signal.read<ObjectPath>().text];
        for (auto& [name, added] : signal.read_interfaces()) object[name] = std::move(added);
    } else if (member == "InterfacesRemoved") {
        const std::string path = signal.read<ObjectPath>().text;
        for (const std::string& name : signal.read<Names>()) (*objects_)[path].erase(name);
        if ((*objects_)[path].empty()) objects_->erase(path);
    } else if (member == "PropertiesChanged" && objects_->contains(signal.path())) {
        const auto interface = signal.read<std::string>();
        Properties changed = signal.read_properties();
        if (interface == characteristic_interface && changed.contains("Value")) {
            if (on_notification) on_notification(signal.path(), changed.get<Packet>("Value"));
            return;
        }
        Properties& known = (*objects_)[signal.path()][interface];
        for (auto& [name, value] : changed) known[name] = std::move(value);
        for (const std::string& name : signal.read<Names>()) known.erase(name);
    } else {
        return;
    }
    choose();
}

void Adapter::fail(Diagnosis why) {
    objects_.reset();
    path_.clear();
    trouble_ = {std::move(why)};
    retry_.set(EventLoop::now() + adapter_retry_interval);
    changed_();
}

void Adapter::choose() {
    const auto is_on = [&](const std::string& path) {
        return properties(path, adapter_interface).get<bool>("Powered");
    };
    if (is_ready() && is_on(path_)) return changed_();

    // Even if another adapter takes over, the users of this one hear that it has gone.
    trouble_.reset();
    if (!std::exchange(path_, {}).empty()) changed_();
    Names adapters;
    for (const auto& [path, interfaces] : *objects_) {
        if (!interfaces.contains(adapter_interface)) continue;
        adapters.push_back(path.substr(adapter_prefix.size()));
        if (path_.empty() && is_on(path) && (wanted_.empty() || wanted_ == adapters.back())) {
            path_ = path;
        }
    }
    if (!is_ready()) trouble_ = diagnose(adapters);
    // No signal tells that a radio which is off has been blocked or unblocked.
    retry_.set(is_ready() ? never : EventLoop::now() + adapter_retry_interval);
    changed_();
}

Trouble Adapter::diagnose(const Names& adapters) const {
    if (adapters.empty()) {
        return {
            {.cause = "there is no Bluetooth adapter",
             .fix = "plug one in; on a Raspberry Pi, take dtoverlay=disable-bt out of config.txt"}};
    }
    const std::string& name = wanted_.empty() ? adapters.front() : wanted_;
    if (std::find(adapters.begin(), adapters.end(), name) == adapters.end()) {
        return {{.cause = "there is no Bluetooth adapter called " + in_quotes(name),
                 .fix = "choose from " + listed(adapters)}};
    }
    if (is_blocked(name, "hard")) {
        return {{.cause = "the radio of " + name + " is blocked by a switch",
                 .fix = "turn on the machine's wireless switch, or enable it in the firmware"}};
    }
    if (is_blocked(name, "soft")) {
        return {{.cause = "the radio of " + name + " is blocked",
                 .fix = "run `sudo rfkill unblock bluetooth`"}};
    }
    return {{.cause = "the adapter " + name + " is off", .fix = "run `bluetoothctl power on`"},
            true};
}

const Properties& Adapter::properties(const std::string& path, const char* interface) const {
    static const Properties none;
    if (!objects_ || !objects_->contains(path)) return none;
    const Interfaces& object = objects_->at(path);
    const auto found = object.find(interface);
    return found == object.end() ? none : found->second;
}

std::vector<BlePeer> Adapter::peers() const {
    std::vector<BlePeer> found;
    if (!is_ready()) return found;
    for (const auto& entry : *objects_) {
        if (!entry.first.starts_with(path_ + '/')) continue;
        const Properties& device = properties(entry.first, device_interface);
        const auto services = device.get<Names>("UUIDs");
        if (std::find(services.begin(), services.end(), FEDLING_GATT_SERVICE) == services.end()) {
            continue;
        }
        BlePeer peer{.address = device.get<std::string>("Address"),
                     .name = device.get<std::string>("Name"),
                     .connected = device.get<bool>("Connected")};
        // bluetoothd remembers devices for good, but gives a strength only for those it has heard.
        if (device.contains("RSSI")) peer.signal_dbm = device.get<int>("RSSI");
        if (peer.signal_dbm || peer.connected) found.push_back(std::move(peer));
    }
    return found;
}

std::string Adapter::path_of_device(std::string address) const {
    std::replace(address.begin(), address.end(), ':', '_');
    return path_ + "/dev_" + address;
}

std::string Adapter::find_characteristic(const std::string& device, const char* uuid) const {
    for (const auto& entry : *objects_) {
        if (entry.first.starts_with(device + '/') &&
            properties(entry.first, characteristic_interface).get<std::string>("UUID") == uuid) {
            return entry.first;
        }
    }
    return {};
}

}  // namespace fedling::ble
