#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <fedling/runtime/event_loop.hpp>
#include <fedling/spec/bytes.hpp>

struct sd_bus;          // NOLINT(readability-identifier-naming)
struct sd_bus_message;  // NOLINT(readability-identifier-naming)

/// As much of D-Bus as talking to BlueZ takes, on sd-bus and the event loop. Nothing blocks.
namespace fedling::ble {

struct ObjectPath {
    std::string text;
};
/// A file descriptor that belongs to someone else.
struct Socket {
    int number = -1;
};
using Packet = std::vector<std::byte>;
using Names = std::vector<std::string>;

/// An `int` is any 16-bit number, and is sent unsigned. Other types are read as `monostate`.
using Value =
    std::variant<std::monostate, bool, int, std::string, ObjectPath, Socket, Names, Packet>;

struct Properties : std::map<std::string, Value, std::less<>> {
    using map::map;

    /// The value, or a default one if it is absent or of another type.
    template <typename Type>
    [[nodiscard]] Type get(std::string_view name) const {
        const auto found = find(name);
        const Type* const value = found == end() ? nullptr : std::get_if<Type>(&found->second);
        return value != nullptr ? *value : Type{};
    }
};

using Interfaces = std::map<std::string, Properties, std::less<>>;
using Objects = std::map<std::string, Interfaces, std::less<>>;
using Arguments = std::vector<std::variant<Value, Properties>>;

struct BusError {
    std::string name;  ///< Such as "org.bluez.Error.Failed".
    std::string text;

    /// Compares the last part of the name.
    [[nodiscard]] bool is(const std::string& kind) const { return name.ends_with('.' + kind); }
};

/// A message that has arrived, valid during its callback. Arguments are read in order.
class Message {
public:
    explicit Message(sd_bus_message* message) : message_(message) {}

    [[nodiscard]] std::optional<BusError> error() const;
    [[nodiscard]] std::string path() const;
    [[nodiscard]] std::string member() const;

    template <typename Type>
    [[nodiscard]] Type read() {
        Value value = read_value();
        return std::holds_alternative<Type>(value) ? std::get<Type>(std::move(value)) : Type{};
    }
    [[nodiscard]] Properties read_properties();
    [[nodiscard]] Interfaces read_interfaces();
    [[nodiscard]] Objects read_objects();

    /// These two answer a call.
    void reply(const Arguments& results = {});
    void refuse(const BusError& error);

private:
    Value read_value();
    template <typename Map, typename ReadEntry>
    Map read_dictionary(ReadEntry read_entry);

    sd_bus_message* message_;
};

/// A callback's registration, which lasts until the last copy of this is gone.
using Slot = std::shared_ptr<void>;
using Callback = std::function<void(Message&)>;

/// A method of one of bluetoothd's objects.
struct Method {
    std::string path;
    const char* interface;
    const char* name;
};

/// An object that bluetoothd may read and call.
struct Export {
    struct Handler {
        const char* name;
        const char* takes;  ///< Both are D-Bus signatures.
        const char* gives;
        Callback call;
    };

    const char* path;
    const char* interface;
    Properties properties;
    std::vector<Handler> methods;
};

/// A connection to the system bus. An exception from a callback comes out of `EventLoop::run`.
/// It must outlive its slots, and must not be destroyed from one of its callbacks.
class Bus {
public:
    /// Throws `std::system_error` if there is no bus. Calls `lost` once, if it goes.
    Bus(EventLoop& loop, std::function<void()> lost);
    Bus(const Bus&) = delete;
    Bus& operator=(const Bus&) = delete;
    ~Bus();

    /// `on_reply` also gets errors, such as that of a reply that takes more than a minute.
    [[nodiscard]] Slot call(const Method& method, const Arguments& arguments, Callback on_reply);
    /// A call that wants no reply.
    void tell(const Method& method, const Arguments& arguments = {});
    [[nodiscard]] Slot subscribe(const char* rule, Callback on_signal);

    [[nodiscard]] Slot publish(Export object);
    /// Lets the objects below `path` be listed.
    [[nodiscard]] Slot publish_tree(const char* path);
    /// Signals a new value of a published object's property.
    void announce(const char* path, const char* interface, const Properties& changed);

private:
    struct Registration;

    void process();
    void process_soon() { timer_.set(0); }

    std::unique_ptr<sd_bus, sd_bus* (*)(sd_bus*)> bus_;
    Descriptor socket_;
    Timer timer_;
    std::function<void()> lost_;
    std::exception_ptr exception_;
    bool awaits_input_ = false;
    bool awaits_room_ = false;
};

/// A copy of a descriptor, for the caller to own. Throws `std::system_error`.
[[nodiscard]] int duplicate(Socket socket);

}  // namespace fedling::ble
