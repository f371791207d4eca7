#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <fedling/link/handler.hpp>
#include <fedling/link/settings.hpp>
#include <fedling/runtime/event_loop.hpp>
#include <fedling/runtime/key.hpp>
#include <fedling/runtime/transport.hpp>
#include <fedling/spec/bytes.hpp>

namespace fedling {

/// Bytes that the transports have moved, with every header, handshake and repeat.
struct Traffic {
    std::uint64_t sent_bytes = 0;
    std::uint64_t received_bytes = 0;
    /// Packets sent again, or received twice or late. Those within TCP are not seen.
    std::uint64_t retransmissions = 0;
};

/// An ordered, reliable byte stream to one peer. It is valid until its handler's `closed` returns.
/// None of its functions calls the handler before returning, so they are safe anywhere on the loop.
class Stream {
public:
    /// The worker's name, at either end, as its key proved it; without keys it is empty.
    [[nodiscard]] virtual const std::string& name() const = 0;
    /// The peer's address, for messages.
    [[nodiscard]] virtual const std::string& address() const = 0;
    /// What its connection has moved since the last call.
    [[nodiscard]] virtual Traffic take_traffic() = 0;

    /// The handler has more to transmit, or can now take the input that it left. Cheap.
    virtual void wake() = 0;
    /// Ends the stream once the handler has nothing more to transmit and all of it has gone out.
    /// The handler receives nothing more.
    virtual void close() = 0;
    /// Ends the stream, dropping what is unsent.
    virtual void abort() = 0;

protected:
    ~Stream() = default;
};

/// The user of one stream. An exception from it comes out of `EventLoop::run`.
class StreamHandler {
public:
    virtual ~StreamHandler() = default;

    /// Returns the bytes used. The rest hold the peer back, and are offered again after `wake`
    /// and after each `transmit` that wrote something.
    virtual std::size_t receive(Bytes input) = 0;
    /// Fills `output`, which may be as small as one byte, and returns the bytes written. Once it
    /// returns 0, it need not be asked again until `receive` or `wake`.
    virtual std::size_t transmit(MutableBytes output) = 0;
    /// The last call before the handler is destroyed. `reason` reads like "the peer restarted".
    virtual void closed(LinkEnd end, const std::string& reason) = 0;
    /// Whether the stream may end with `LinkEnd::turn_over`, to make way for another peer.
    [[nodiscard]] virtual bool can_wait() const { return false; }

    // A reliable stream with no key passes bytes through unchanged, and these spare it a copy.

    /// Where to read the next input, all of which `receive` must then take; empty for anywhere.
    [[nodiscard]] virtual MutableBytes input_in_place() { return {}; }
    /// What `transmit` would copy next, or nothing. `skip_output` follows, with the bytes sent.
    [[nodiscard]] virtual Bytes output_in_place() { return {}; }
    virtual void skip_output(std::size_t /*count*/) {}
};

struct NetworkOptions {
    Role role = Role::worker;
    std::vector<std::string> listen;   ///< URLs.
    std::vector<std::string> connect;  ///< URLs, dialled again whenever they fail or end.
    std::optional<Key> key;            ///< A fleet's for a leader, a worker's for a worker.
    /// Takes what a user should see, safe to print: waiting, refusals, a board's debug prints.
    std::function<void(const std::string& line)> log;
};

/// Turns URLs into streams. It lives on the loop's thread, and must not be destroyed from one of
/// its own callbacks. Destroying it drops every stream, and its handler, without `closed`.
///
/// A worker that dials, and meets a mismatch (of keys, say) before any stream has opened, throws
/// an `Error` out of `EventLoop::run`. Any other refusal is logged, and the network goes on.
class Network {
public:
    /// Called for each stream as it opens. The network owns the handler.
    using Accept = std::function<std::unique_ptr<StreamHandler>(Stream&)>;

    /// Starts listening and dialling. Throws an `Error` for a bad URL, the wrong kind of key, a
    /// missing key, or an address that cannot be listened on.
    Network(EventLoop& loop, const TransportRegistry& transports, NetworkOptions options,
            Accept accept);
    ~Network();

    /// The `listen` URLs as bound, so with the real port in place of port 0.
    [[nodiscard]] std::vector<std::string> listening() const;
    [[nodiscard]] Traffic traffic() const noexcept;
    /// The longest that any transport has kept a peer waiting for its turn.
    [[nodiscard]] Milliseconds longest_wait() const;

    /// Opens no more streams, closes those that are open, and posts `done` when they have flushed
    /// or stalled.
    void close(std::function<void()> done);

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace fedling
