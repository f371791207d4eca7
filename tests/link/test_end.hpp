#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <fedling/link/session.hpp>
#include <fedling/spec/assert.hpp>
#include <fedling/spec/random.hpp>

namespace fedling::test {

/// Stands in for a hardware generator, so that a seed replays a test.
class SeededEntropy final : public Entropy {
public:
    explicit SeededEntropy(std::uint64_t seed) : random_(seed) {}

    bool fill(MutableBytes output) noexcept override {
        for (std::byte& byte : output) byte = static_cast<std::byte>(random_.next());
        return true;
    }

private:
    Random random_;
};

inline std::string random_text(std::size_t size, std::uint64_t seed) {
    std::string text(size, '\0');
    SeededEntropy(seed).fill(std::as_writable_bytes(std::span(text)));
    return text;
}

/// A fleet's key, whose secret is the bytes 0 to 31, and the key of its worker "board-7".
struct TestKeys {
    TestKeys() {
        for (std::size_t index = 0; index < fleet_secret.size(); ++index) {
            fleet_secret[index] = static_cast<std::byte>(index);
        }
        derive_worker_secret(fleet, worker.name, worker_secret);
    }
    TestKeys(const TestKeys&) = delete;
    TestKeys& operator=(const TestKeys&) = delete;

    Secret fleet_secret{};
    Secret worker_secret{};
    LinkKey fleet = LinkKey::of_fleet(fleet_secret);
    LinkKey worker = LinkKey::of_worker(worker_secret, "board-7");
};

/// A session whose handler sends `message` on every stream, and notes all that it is told.
class TestEnd final : private LinkHandler {
public:
    explicit TestEnd(const LinkSettings& link_settings, std::uint64_t seed = 0)
        : settings(link_settings), entropy_(derive_seed(seed, static_cast<int>(settings.role))) {
        if (settings.entropy == nullptr) settings.entropy = &entropy_;
        restart(0);
    }

    /// As a device does when it is reset: the handler is not told.
    void restart(Instant now) {
        session.reset();
        is_open = false;
        received.clear();
        memory_.assign(link_memory_bytes(settings, settings.key != nullptr), std::byte{0xAA});
        session.emplace(settings, memory_, static_cast<LinkHandler&>(*this), now);
    }

    /// One packet or frame, or on a reliable medium all that is due.
    std::string output(Instant now = 0) {
        std::string bytes(settings.medium.lossy ? link_output_bytes(settings) : 65'536, '\0');
        bytes.resize(session->transmit(std::as_writable_bytes(std::span(bytes)), now));
        return bytes;
    }

    std::size_t input(std::string_view bytes, Instant now = 0) {
        return session->receive(bytes_of(bytes), now);
    }

    LinkSettings settings;
    std::optional<LinkSession> session;
    std::string message;
    std::size_t appetite = SIZE_MAX;  ///< How many more bytes the handler will take.

    bool is_open = false;
    int streams = 0;
    std::string name;
    std::string received;  ///< On the current or the last stream.
    std::string strays;
    std::vector<LinkEnd> closings;
    std::vector<LinkEnd> failures;

private:
    void opened(std::string_view proven, Instant /*now*/) noexcept override {
        FEDLING_ASSERT(!is_open);
        is_open = true;
        ++streams;
        name = proven;
        received.clear();
        sent_ = 0;
    }

    std::size_t receive(Bytes bytes, Instant /*now*/) noexcept override {
        FEDLING_ASSERT(is_open);
        const std::size_t used = std::min(bytes.size(), appetite);
        received += text_of(bytes.first(used));
        appetite -= used;
        return used;
    }

    std::size_t transmit(MutableBytes room, Instant /*now*/) noexcept override {
        FEDLING_ASSERT(is_open);
        const std::size_t size =
            message.copy(reinterpret_cast<char*>(room.data()), room.size(), sent_);
        sent_ += size;
        return size;
    }

    void closed(const LinkFault& fault, Instant /*now*/) noexcept override {
        FEDLING_ASSERT(is_open);
        is_open = false;
        closings.push_back(fault.end);
    }

    void failed(const LinkFault& fault, Instant /*now*/) noexcept override {
        failures.push_back(fault.end);
    }

    void stray(Bytes bytes) noexcept override { strays += text_of(bytes); }

    SeededEntropy entropy_;
    std::vector<std::byte> memory_;
    std::size_t sent_ = 0;
};

}  // namespace fedling::test
