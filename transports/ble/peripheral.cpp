#include "peripheral.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <utility>

#include <fedling/support/text.hpp>

namespace fedling::ble {
namespace {

constexpr const char* tree_path = "/org/fedling/gatt";
constexpr const char* service_path = "/org/fedling/gatt/service";
constexpr const char* write_path = "/org/fedling/gatt/service/write";
constexpr const char* notify_path = "/org/fedling/gatt/service/notify";
constexpr const char* advertisement_path = "/org/fedling/advertisement";

/// After this error bluetoothd turns to the plain calls. After one that has an ATT code, such as
/// NotPermitted, BlueZ 5.66 holds back every later write for good.
constexpr const char* rejected = "org.bluez.Error.Rejected";

/// For a central that allows it, bluetoothd bundles notifications, and cuts each to leave room for
/// its length.
constexpr int bundling_bytes = 2;

constexpr Milliseconds retry_interval = 2000;

std::string advertised_name(const TransportHost& host) {
    std::string name = host.role == Role::leader ? "leader" : host.key_name();
    while (name.size() > FEDLING_GATT_NAME_BYTES || !is_utf8(name)) name.pop_back();
    return name;
}

}  // namespace

Peripheral::Peripheral(TransportHost& host, Adapter& adapter, const Settings& settings)
    : host_(host),
      adapter_(adapter),
      settings_(settings),
      adapter_path_(adapter.path()),
      timer_(host.loop, [this] { update(); }),
      service_{"org.bluez.GattManager1", tree_path, "RegisterApplication", "UnregisterApplication",
               "offer a service"},
      advertisement_{"org.bluez.LEAdvertisingManager1", advertisement_path, "RegisterAdvertisement",
                     "UnregisterAdvertisement", "advertise"} {
    publish();
}

Peripheral::~Peripheral() {
    Bus& bus = adapter_.bus();
    if (pipe_) bus.tell({central_, device_interface, "Disconnect"});
    // Both outlast a power cycle, and would be in the way of the next of these objects.
    for (const Listing& listing : {advertisement_, service_}) {
        bus.tell({adapter_path_, listing.interface, listing.remove},
                 {Value(ObjectPath{listing.path})});
    }
}

void Peripheral::publish() {
    const Callback accept = [](Message& call) { call.reply(); };
    const auto characteristic = [&](const char* uuid, const char* flag, const char* socket) {
        Properties properties{{"UUID", std::string(uuid)},
                              {"Service", ObjectPath{service_path}},
                              {"Flags", Names{flag}}};
        // That the property exists tells bluetoothd to ask for a socket.
        if (settings_.use_sockets) properties[socket] = false;
        return properties;
    };
    Bus& bus = adapter_.bus();
    objects_ = {
        bus.publish_tree(tree_path),
        bus.publish({service_path,
                     "org.bluez.GattService1",
                     {{"UUID", std::string(FEDLING_GATT_SERVICE)}, {"Primary", true}}}),
        bus.publish(
            {write_path,
             characteristic_interface,
             characteristic(FEDLING_GATT_WRITE, "write-without-response", "WriteAcquired"),
             {{"AcquireWrite", "a{sv}", "hq",
               [this](Message& call) { acquire(call, &Pipe::read_from); }},
              {"WriteValue", "aya{sv}", "", [this](Message& call) { write_value(call); }}}}),
        bus.publish({notify_path,
                     characteristic_interface,
                     characteristic(FEDLING_GATT_NOTIFY, "notify", "NotifyAcquired"),
                     {{"AcquireNotify", "a{sv}", "hq",
                       [this](Message& call) { acquire(call, &Pipe::write_to); }},
                      {"StartNotify", "", "", accept},
                      {"StopNotify", "", "", accept}}}),
        // Being discoverable in this way also keeps a central from trying classic Bluetooth.
        bus.publish({advertisement_path,
                     "org.bluez.LEAdvertisement1",
                     {{"Type", std::string("peripheral")},
                      {"ServiceUUIDs", Names{FEDLING_GATT_SERVICE}},
                      {"LocalName", advertised_name(host_)},
                      {"Discoverable", true}},
                     {{"Release", "", "", [this](Message& call) {
                           call.reply();
                           advertisement_.is_listed = false;
                           update();
                       }}}})};
}

void Peripheral::update() {
    if (pipe_ && (pipe_->is_broken() || pipe_->is_dropped() ||
                  !adapter_.properties(central_, device_interface).get<bool>("Connected"))) {
        hang_up();
    }
    if (listing_call_) return;
    if (EventLoop::now() < retry_at_) {
        timer_.set(retry_at_);
    } else if (!service_.is_listed) {
        set_listed(service_, true);
    } else if (advertisement_.is_listed != central_.empty()) {
        set_listed(advertisement_, central_.empty());
    }
}

void Peripheral::set_listed(Listing& listing, bool wanted) {
    Arguments arguments{Value(ObjectPath{listing.path})};
    if (wanted) arguments.emplace_back(Properties{});
    listing_call_ = adapter_.bus().call(
        {adapter_path_, listing.interface, wanted ? listing.add : listing.remove}, arguments,
        [this, &listing, wanted](Message& reply) {
            listing_call_.reset();
            const auto error = reply.error();
            if (wanted && error && !error->is("AlreadyExists")) {
                host_.warn(explain(listing.action, *error));
                retry_at_ = EventLoop::now() + retry_interval;
            } else {
                listing.is_listed = wanted;
            }
            update();
        });
}

/// Opens the pipe for the first central that uses the service, and refuses the calls of any other.
bool Peripheral::admit(Message& call, const Properties& options) {
    const std::string path = options.get<ObjectPath>("device").text;
    const Properties& device = adapter_.properties(path, device_interface);
    if (central_.empty() && device.get<bool>("Connected")) {
        central_ = path;
        const auto notify = [this](Packet packet) {
            adapter_.bus().announce(notify_path, characteristic_interface,
                                    {{"Value", std::move(packet)}});
        };
        pipe_.emplace(host_, notify, [this] { timer_.set(0); });
        pipe_->open(device.get<std::string>("Address"), options.get<int>("mtu") - bundling_bytes,
                    settings_);
        timer_.set(0);
    }
    if (pipe_ && path == central_) return true;
    call.refuse({rejected, "busy with another central"});
    return false;
}

void Peripheral::acquire(Message& call, void (Pipe::*use)(int)) {
    const Properties options = call.read_properties();
    if (!admit(call, options)) return;
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        return call.refuse({rejected, "no socket is to be had"});
    }
    call.reply({Value(Socket{ends[1]}), Value(options.get<int>("mtu"))});
    ::close(ends[1]);
    (*pipe_.*use)(ends[0]);
}

void Peripheral::write_value(Message& call) {
    auto packet = call.read<Packet>();
    if (!admit(call, call.read_properties())) return;
    pipe_->deliver(std::move(packet));
    call.reply();
}

void Peripheral::hang_up() {
    pipe_.reset();
    hanging_up_ =
        adapter_.bus().call({central_, device_interface, "Disconnect"}, {}, [this](Message&) {
            central_.clear();
            update();
        });
}

}  // namespace fedling::ble
