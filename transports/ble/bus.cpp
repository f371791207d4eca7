#include "bus.hpp"

#include <fcntl.h>
#include <poll.h>
#include <systemd/sd-bus.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>
#include <utility>

namespace fedling::ble {
namespace {

constexpr const char* bluez = "org.bluez";
constexpr std::uint64_t reply_limit_microseconds = 60'000'000;
/// Leaves the loop time for sockets and timers while many messages arrive.
constexpr int messages_per_turn = 64;

using OwnedMessage = std::unique_ptr<sd_bus_message, decltype(&sd_bus_message_unref)>;

sd_bus* open_system_bus() {
    sd_bus* bus = nullptr;
    const int result = sd_bus_open_system(&bus);
    if (result < 0) throw std::system_error(-result, std::generic_category());
    return bus;
}

const char* signature_of(const Value& value) {
    constexpr std::array signatures{"", "b", "q", "s", "o", "h", "as", "ay"};
    static_assert(signatures.size() == std::variant_size_v<Value>);
    return signatures[value.index()];
}

/// A failure here spoils the message, and sd-bus then refuses to send it.
struct Writer {
    void operator()(std::monostate /*nothing*/) const {}
    void operator()(bool flag) const { sd_bus_message_append(message, "b", int{flag}); }
    void operator()(int number) const { sd_bus_message_append(message, "q", number); }
    void operator()(Socket socket) const { sd_bus_message_append(message, "h", socket.number); }
    void operator()(const std::string& text) const {
        sd_bus_message_append(message, "s", text.c_str());
    }
    void operator()(const ObjectPath& path) const {
        sd_bus_message_append(message, "o", path.text.c_str());
    }
    void operator()(const Packet& packet) const {
        sd_bus_message_append_array(message, 'y', packet.data(), packet.size());
    }
    void operator()(const Names& names) const {
        sd_bus_message_open_container(message, 'a', "s");
        std::for_each(names.begin(), names.end(), *this);
        sd_bus_message_close_container(message);
    }
    void operator()(const Value& value) const { std::visit(*this, value); }
    void operator()(const Properties& properties) const {
        sd_bus_message_open_container(message, 'a', "{sv}");
        for (const auto& [name, value] : properties) {
            sd_bus_message_open_container(message, 'e', "sv");
            (*this)(name);
            sd_bus_message_open_container(message, 'v', signature_of(value));
            (*this)(value);
            sd_bus_message_close_container(message);
            sd_bus_message_close_container(message);
        }
        sd_bus_message_close_container(message);
    }

    sd_bus_message* message;
};

OwnedMessage filled(sd_bus_message* message, const Arguments& arguments) {
    for (const auto& argument : arguments) std::visit(Writer{message}, argument);
    return {message, sd_bus_message_unref};
}

/// Null if the bus has gone, which `Bus::process` is about to report.
OwnedMessage new_call(sd_bus* bus, const Method& method, const Arguments& arguments) {
    sd_bus_message* message = nullptr;
    sd_bus_message_new_method_call(bus, &message, bluez, method.path.c_str(), method.interface,
                                   method.name);
    // Whoever stopped bluetoothd may have meant it.
    sd_bus_message_set_auto_start(message, 0);
    return filled(message, arguments);
}

template <typename Wire>
Wire read_basic(sd_bus_message* message, char type, Wire value = {}) {
    sd_bus_message_read_basic(message, type, static_cast<void*>(&value));
    return value;
}

Value read_array(sd_bus_message* message, std::string_view element) {
    if (element == "y") {
        const void* data = nullptr;
        std::size_t size = 0;
        sd_bus_message_read_array(message, 'y', &data, &size);
        const Bytes bytes(static_cast<const std::byte*>(data), size);
        return Packet(bytes.begin(), bytes.end());
    }
    if (element == "s") {
        Names names;
        sd_bus_message_enter_container(message, 'a', "s");
        while (const char* name = read_basic<const char*>(message, 's')) names.emplace_back(name);
        sd_bus_message_exit_container(message);
        return names;
    }
    sd_bus_message_skip(message, nullptr);
    return {};
}

}  // namespace

int duplicate(Socket socket) {
    const int copy = ::fcntl(socket.number, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) throw std::system_error(errno, std::generic_category(), "Bluetooth socket");
    return copy;
}

std::optional<BusError> Message::error() const {
    const sd_bus_error* const error = sd_bus_message_get_error(message_);
    if (error == nullptr) return std::nullopt;
    return BusError{error->name, error->message != nullptr ? error->message : error->name};
}

std::string Message::path() const {
    return sd_bus_message_get_path(message_);
}

std::string Message::member() const {
    return sd_bus_message_get_member(message_);
}

Value Message::read_value() {
    char type = 0;
    const char* contents = nullptr;
    if (sd_bus_message_peek_type(message_, &type, &contents) <= 0) return {};
    switch (type) {
        case 'b': return read_basic<int>(message_, type) != 0;
        case 'n': return int{read_basic<std::int16_t>(message_, type)};
        case 'q': return int{read_basic<std::uint16_t>(message_, type)};
        case 'h': return Socket{read_basic(message_, type, -1)};
        case 's': return std::string(read_basic(message_, type, ""));
        case 'o': return ObjectPath{read_basic(message_, type, "")};
        case 'a': return read_array(message_, contents);
        case 'v': {
            sd_bus_message_enter_container(message_, type, contents);
            Value value = read_value();
            sd_bus_message_exit_container(message_);
            return value;
        }
        default: sd_bus_message_skip(message_, nullptr); return {};
    }
}

template <typename Map, typename ReadEntry>
Map Message::read_dictionary(ReadEntry read_entry) {
    Map entries;
    if (sd_bus_message_enter_container(message_, 'a', nullptr) <= 0) return entries;
    while (sd_bus_message_enter_container(message_, 'e', nullptr) > 0) {
        const Value key = read_value();
        const auto* const path = std::get_if<ObjectPath>(&key);
        const auto* const name = path != nullptr ? &path->text : std::get_if<std::string>(&key);
        if (name == nullptr) break;
        entries[*name] = (this->*read_entry)();
        sd_bus_message_exit_container(message_);
    }
    sd_bus_message_exit_container(message_);
    return entries;
}

Properties Message::read_properties() {
    return read_dictionary<Properties>(&Message::read_value);
}

Interfaces Message::read_interfaces() {
    return read_dictionary<Interfaces>(&Message::read_properties);
}

Objects Message::read_objects() {
    return read_dictionary<Objects>(&Message::read_interfaces);
}

void Message::reply(const Arguments& results) {
    sd_bus_message* answer = nullptr;
    if (sd_bus_message_get_expect_reply(message_) <= 0 ||
        sd_bus_message_new_method_return(message_, &answer) < 0) {
        return;
    }
    sd_bus_send(nullptr, filled(answer, results).get(), nullptr);
}

void Message::refuse(const BusError& error) {
    sd_bus_reply_method_errorf(message_, error.name.c_str(), "%s", error.text.c_str());
}

/// What a `Slot` owns, and what sd-bus hands to the functions below.
struct Bus::Registration : std::enable_shared_from_this<Registration> {
    Registration(Bus& owner, Callback function) : bus(owner), callback(std::move(function)) {}
    Registration(const Registration&) = delete;
    Registration& operator=(const Registration&) = delete;
    ~Registration() { sd_bus_slot_unref(slot); }

    static int on_message(sd_bus_message* raw, void* data, sd_bus_error* /*error*/) {
        // The callback may drop its own slot, and no exception may pass through C.
        const auto self = static_cast<Registration*>(data)->shared_from_this();
        try {
            Message message(raw);
            self->callback(message);
        } catch (...) {
            self->bus.exception_ = std::current_exception();
        }
        return sd_bus_message_is_method_call(raw, nullptr, nullptr);
    }

    static int get_property(sd_bus* /*bus*/, const char* /*path*/, const char* /*interface*/,
                            const char* name, sd_bus_message* reply, void* data,
                            sd_bus_error* /*error*/) {
        Writer{reply}(static_cast<Registration*>(data)->object.properties.find(name)->second);
        return 1;
    }

    Bus& bus;
    Callback callback;
    sd_bus_slot* slot = nullptr;
    Export object{};
    std::vector<sd_bus_vtable> table;
};

Bus::Bus(EventLoop& loop, std::function<void()> lost)
    : bus_(open_system_bus(), sd_bus_close_unref),
      socket_(loop, duplicate({sd_bus_get_fd(bus_.get())})),
      timer_(loop, [this] { process(); }),
      lost_(std::move(lost)) {
    process_soon();
}

Bus::~Bus() = default;

Slot Bus::call(const Method& method, const Arguments& arguments, Callback on_reply) {
    const auto entry = std::make_shared<Registration>(*this, std::move(on_reply));
    sd_bus_call_async(bus_.get(), &entry->slot, new_call(bus_.get(), method, arguments).get(),
                      Registration::on_message, entry.get(), reply_limit_microseconds);
    process_soon();
    return entry;
}

void Bus::tell(const Method& method, const Arguments& arguments) {
    sd_bus_send(bus_.get(), new_call(bus_.get(), method, arguments).get(), nullptr);
    process_soon();
}

Slot Bus::subscribe(const char* rule, Callback on_signal) {
    const auto entry = std::make_shared<Registration>(*this, std::move(on_signal));
    sd_bus_add_match_async(bus_.get(), &entry->slot, rule, Registration::on_message, nullptr,
                           entry.get());
    process_soon();
    return entry;
}

Slot Bus::publish(Export object) {
    const auto entry = std::make_shared<Registration>(*this, nullptr);
    entry->object = std::move(object);
    const Export& kept = entry->object;
    entry->callback = [&kept](Message& message) {
        for (const Export::Handler& method : kept.methods) {
            if (message.member() == method.name) method.call(message);
        }
    };
    // The bus's policy says who may call. Checking the caller here would take a blocking call.
    auto& table = entry->table;
    table.push_back(SD_BUS_VTABLE_START(0));
    for (const auto& [name, value] : kept.properties) {
        table.push_back(
            SD_BUS_PROPERTY(name.c_str(), signature_of(value), Registration::get_property, 0, 0));
    }
    for (const Export::Handler& method : kept.methods) {
        table.push_back(SD_BUS_METHOD(method.name, method.takes, method.gives,
                                      Registration::on_message, SD_BUS_VTABLE_UNPRIVILEGED));
    }
    table.push_back(SD_BUS_VTABLE_END);
    sd_bus_add_object_vtable(bus_.get(), &entry->slot, kept.path, kept.interface, table.data(),
                             entry.get());
    return entry;
}

Slot Bus::publish_tree(const char* path) {
    const auto entry = std::make_shared<Registration>(*this, nullptr);
    sd_bus_add_object_manager(bus_.get(), &entry->slot, path);
    return entry;
}

void Bus::announce(const char* path, const char* interface, const Properties& changed) {
    sd_bus_message* signal = nullptr;
    sd_bus_message_new_signal(bus_.get(), &signal, path, "org.freedesktop.DBus.Properties",
                              "PropertiesChanged");
    const Arguments arguments{Value(std::string(interface)), changed, Value(Names{})};
    sd_bus_send(bus_.get(), filled(signal, arguments).get(), nullptr);
    process_soon();
}

void Bus::process() {
    int result = 1;
    for (int count = 0; result > 0 && count < messages_per_turn && !exception_; ++count) {
        result = sd_bus_process(bus_.get(), nullptr);
    }
    if (result > 0 || exception_) {
        process_soon();
        if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
        return;
    }
    const int events = sd_bus_get_events(bus_.get());
    if (result < 0 || events < 0) {
        if (lost_) std::exchange(lost_, nullptr)();
        return;
    }
    const auto resume = [this](bool& waiting) {
        return [this, &waiting] {
            waiting = false;
            process();
        };
    };
    if (!std::exchange(awaits_input_, true)) socket_.when_readable(resume(awaits_input_));
    if ((events & POLLOUT) != 0 && !std::exchange(awaits_room_, true)) {
        socket_.when_writable(resume(awaits_room_));
    }
    // sd-bus and the loop both count from the start of the monotonic clock.
    std::uint64_t microseconds = UINT64_MAX;
    sd_bus_get_timeout(bus_.get(), &microseconds);
    timer_.set(microseconds == UINT64_MAX ? never : static_cast<Instant>(microseconds / 1000 + 1));
}

}  // namespace fedling::ble
