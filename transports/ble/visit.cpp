#include "visit.hpp"

#include <utility>

namespace fedling::ble {
namespace {

/// Several times the longest advertising interval in common use.
constexpr Milliseconds dial_limit = 15'000;
/// Reading a peer's services takes many round trips, and starts again if it is cut short.
constexpr Milliseconds set_up_limit = 120'000;

}  // namespace

Visit::Visit(TransportHost& host, Adapter& adapter, const Settings& settings, std::string address,
             std::function<void()> changed)
    : host_(host),
      adapter_(adapter),
      settings_(settings),
      address_(std::move(address)),
      path_(adapter.path_of_device(address_)),
      changed_(std::move(changed)),
      give_up_at_(EventLoop::now() + dial_limit) {
    // A leader that was killed leaves its links up.
    if (device().get<bool>("Connected")) {
        on_connected();
    } else {
        call({path_, device_interface, "Connect"}, {}, [this](Message&) { on_connected(); });
    }
}

Visit::~Visit() {
    // bluetoothd would keep the link, and the peer would not advertise again.
    if (stage_ < Stage::hanging_up) adapter_.bus().tell({path_, device_interface, "Disconnect"});
}

void Visit::call(const Method& method, const Arguments& arguments, Callback on_success) {
    call_ = adapter_.bus().call(
        method, arguments, [this, on_success = std::move(on_success)](Message& reply) {
            changed_();
            const auto error = reply.error();
            if (!error) return on_success(reply);
            if (error->is("AccessDenied")) host_.warn(explain("connect", *error));
            if (!error->is("NotPermitted")) return hang_up(Outcome::unreachable);
            host_.warn({.cause = "another program on this machine is using " + address_,
                        .fix = "stop it, or give each program the addresses of its own peers"});
            pipe_.reset();
            outcome_ = Outcome::unwanted;
            stage_ = Stage::over;
        });
}

void Visit::on_connected() {
    stage_ = Stage::resolving;
    give_up_at_ = EventLoop::now() + set_up_limit;
    const auto send = [this](Packet packet) {
        adapter_.bus().tell(
            {write_path_, characteristic_interface, "WriteValue"},
            {Value(std::move(packet)), Properties{{"type", std::string("command")}}});
    };
    pipe_.emplace(host_, send, changed_);
}

void Visit::update(Instant now) {
    if (stage_ >= Stage::hanging_up) return;
    const bool is_connected = device().get<bool>("Connected");
    const bool has_dropped = std::exchange(was_connected_, is_connected) && !is_connected;
    if (pipe_ && pipe_->host_need() != Connection::Need::unproven) was_proven_ = true;

    if (has_dropped || now >= give_up_at_ || (pipe_ && pipe_->is_broken())) {
        hang_up(stage_ == Stage::open ? Outcome::lost : Outcome::unreachable);
    } else if (pipe_ && pipe_->is_dropped()) {
        hang_up(was_proven_ ? Outcome::lost : Outcome::unwanted);
    } else if (stage_ == Stage::resolving && device().get<bool>("ServicesResolved")) {
        write_path_ = adapter_.find_characteristic(path_, FEDLING_GATT_WRITE);
        notify_path_ = adapter_.find_characteristic(path_, FEDLING_GATT_NOTIFY);
        if (!write_path_.empty() && !notify_path_.empty()) acquire_write();
    }
}

/// BlueZ shows that it can give a socket by having a property that says whether it has.
bool Visit::offers(const std::string& characteristic, const char* socket) const {
    return settings_.use_sockets &&
           adapter_.properties(characteristic, characteristic_interface).contains(socket);
}

void Visit::acquire_write() {
    stage_ = Stage::subscribing;
    mtu_ = adapter_.properties(write_path_, characteristic_interface).get<int>("MTU");
    if (!offers(write_path_, "WriteAcquired")) return subscribe();
    call({write_path_, characteristic_interface, "AcquireWrite"}, {Properties{}},
         [this](Message& reply) {
             pipe_->write_to(duplicate(reply.read<Socket>()));
             mtu_ = reply.read<int>();
             subscribe();
         });
}

void Visit::subscribe() {
    if (!offers(notify_path_, "NotifyAcquired")) {
        return call({notify_path_, characteristic_interface, "StartNotify"}, {},
                    [this](Message&) { open(); });
    }
    call({notify_path_, characteristic_interface, "AcquireNotify"}, {Properties{}},
         [this](Message& reply) {
             pipe_->read_from(duplicate(reply.read<Socket>()));
             open();
         });
}

void Visit::open() {
    stage_ = Stage::open;
    give_up_at_ = never;
    pipe_->open(address_, mtu_, settings_);
}

void Visit::notified(const std::string& characteristic, const Packet& packet) {
    if (pipe_ && characteristic == notify_path_) pipe_->deliver(packet);
}

void Visit::hang_up(Outcome outcome) {
    if (stage_ >= Stage::hanging_up) return;
    if (pipe_ && outcome == Outcome::turn_over) pipe_->end_turn();
    pipe_.reset();
    // bluetoothd would keep the subscription, and not renew it at a peer that had forgotten it.
    if (stage_ >= Stage::subscribing && !offers(notify_path_, "NotifyAcquired")) {
        adapter_.bus().tell({notify_path_, characteristic_interface, "StopNotify"});
    }
    stage_ = Stage::hanging_up;
    outcome_ = outcome;
    const auto done = [this](Message&) {
        stage_ = Stage::over;
        changed_();
    };
    // A forgotten device is not dialled again until it is heard, and its services are read anew.
    // bluetoothd is left to finish with one whose services it is still reading.
    const bool is_reading =
        device().get<bool>("Connected") && !device().get<bool>("ServicesResolved");
    call_ = outcome == Outcome::unreachable && !is_reading && !device().get<bool>("Paired")
                ? adapter_.bus().call({adapter_.path(), adapter_interface, "RemoveDevice"},
                                      {Value(ObjectPath{path_})}, done)
                : adapter_.bus().call({path_, device_interface, "Disconnect"}, {}, done);
}

}  // namespace fedling::ble
