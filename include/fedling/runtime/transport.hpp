#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include <fedling/link/settings.hpp>
#include <fedling/runtime/event_loop.hpp>
#include <fedling/runtime/url.hpp>
#include <fedling/spec/bytes.hpp>
#include <fedling/support/error.hpp>

/// What a transport implements. docs/transports.md is the guide.
namespace fedling {

struct ConnectionInfo {
    std::string address;  ///< Names the peer in messages.
    /// Shared by connections from one source, such as a host, so that a flood of them crowds out
    /// only its own.
    std::string origin;
    Medium medium;
    /// False only if no stranger can reach it or listen in.
    bool needs_key = true;
    /// On a lossy medium, the most that either end may send at once; 0 for no limit.
    std::size_t burst_bytes = 0;
};

/// Moves bytes or packets to and from one peer, and never blocks. Destroying it disconnects.
class Connection {
public:
    /// For a transport with more peers than it can connect at once, which serves them in turn.
    enum class Need : std::uint8_t {
        unproven,  ///< No stream is open.
        pressing,  ///< Ending the connection would undo work.
        can_wait,  ///< The stream can go on from where it is in a later turn.
    };

    class Listener {
    public:
        virtual void ready() = 0;
        virtual void ended(std::string error) = 0;
        [[nodiscard]] virtual Need need() const { return Need::pressing; }
        virtual void turn_over() { ended({}); }

    protected:
        ~Listener() = default;
    };

    explicit Connection(ConnectionInfo info) : info_(std::move(info)) {}
    virtual ~Connection() = default;

    /// Copies one packet, or some bytes, into `buffer`. Returns 0 if there is nothing, and then
    /// calls `ready` when there is.
    virtual std::size_t read(MutableBytes buffer) = 0;
    /// Takes one whole packet, or some bytes, and returns how many. If that is not all of them, it
    /// calls `ready` when it has room.
    virtual std::size_t write(Bytes bytes) = 0;
    /// Nothing more will be written. Calls `ended` once closing can lose nothing that was.
    virtual void finish() { ended(); }

    [[nodiscard]] const ConnectionInfo& info() const noexcept { return info_; }
    void report_to(Listener& listener) noexcept { listener_ = &listener; }

protected:
    /// Both may be called at any time on the loop's thread, even from `read` and `write`.
    void ready() {
        if (listener_ != nullptr) listener_->ready();
    }
    /// Call it after the last input has been read. No `error` means an orderly end.
    void ended(std::string error = {}) {
        if (listener_ != nullptr) listener_->ended(std::move(error));
    }
    [[nodiscard]] Need need() const {
        return listener_ != nullptr ? listener_->need() : Need::unproven;
    }
    /// In place of `ended`, if the peer makes way for another and will be connected again.
    void turn_over() {
        if (listener_ != nullptr) listener_->turn_over();
    }

private:
    ConnectionInfo info_;
    Listener* listener_ = nullptr;
};

/// A connection over a socket, a terminal or any other file descriptor, which it then owns.
[[nodiscard]] std::unique_ptr<Connection> make_connection(EventLoop& loop, int descriptor,
                                                          ConnectionInfo info);

/// What a transport is asked to do, and where it reports. It outlives the transport.
class TransportHost {
public:
    enum class Mode : std::uint8_t { listen, connect };

    /// Hands over a connection. It is destroyed before the transport is.
    virtual void connected(std::unique_ptr<Connection> connection) = 0;
    /// The attempt failed, but a later one may work: `open` will be called again. The user sees
    /// each cause once, under the URL.
    virtual void retry(const Diagnosis& why) = 0;
    /// Something that the user should know.
    virtual void warn(const Diagnosis& what) = 0;

    /// The name in a worker's key, which is no secret. Empty for a leader, or without a key.
    [[nodiscard]] virtual std::string key_name() const = 0;

    /// Unless there is a key, throws an `InputError` that shows how to make one.
    void require_key(const std::string& because) const;

    EventLoop& loop;
    const Url url;
    const Mode mode;
    const Role role;  ///< For a medium on which both ends dial, as they do a broker.
    const bool has_key;

protected:
    TransportHost(EventLoop& event_loop, Url parsed, Mode wanted, Role own_role, bool keyed)
        : loop(event_loop), url(std::move(parsed)), mode(wanted), role(own_role), has_key(keyed) {}
    ~TransportHost() = default;
};

/// Serves one URL. For a fault that waiting will not cure, it throws an `Error`: from its
/// constructor, from `open`, or from a callback on the loop.
class Transport {
public:
    virtual ~Transport() = default;

    /// Starts listening, scanning or dialling.
    virtual void open() = 0;
    /// Whether one `open` goes on yielding peers. If not, it is called again, after a pause,
    /// when the connection ends.
    [[nodiscard]] virtual bool yields_many() const = 0;
    /// Where peers can reach it, if that says more than the URL, as it does for port 0.
    [[nodiscard]] virtual std::string bound_url() const { return {}; }
    /// If it serves peers in turn, how long the first in line has waited. A leader does not hold
    /// that time against workers that are absent.
    [[nodiscard]] virtual Milliseconds longest_wait() const { return 0; }
};

/// The transports that a program can use, by URL scheme.
class TransportRegistry {
public:
    using Factory = std::function<std::unique_ptr<Transport>(TransportHost&)>;

    void add(const std::string& scheme, Factory factory);
    /// Throws `InputError` for an unknown scheme.
    [[nodiscard]] std::unique_ptr<Transport> create(TransportHost& host) const;

private:
    std::map<std::string, Factory> factories_;
};

}  // namespace fedling
