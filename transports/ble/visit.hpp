#pragma once

#include <functional>
#include <optional>
#include <string>

#include "adapter.hpp"
#include "pipe.hpp"
#include "settings.hpp"
#include "turns.hpp"

namespace fedling::ble {

/// A central's connection to one peripheral, from dialling to hanging up.
class Visit {
public:
    /// `changed` asks for a call of `update`, and must not make it before it returns.
    Visit(TransportHost& host, Adapter& adapter, const Settings& settings, std::string address,
          std::function<void()> changed);
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

    void update(Instant now);
    void notified(const std::string& characteristic, const Packet& packet);
    void hang_up(Outcome outcome);

    /// Null unless the radio link is up.
    [[nodiscard]] const Pipe* pipe() const noexcept { return pipe_ ? &*pipe_ : nullptr; }
    /// Set once the adapter's connection is free again.
    [[nodiscard]] std::optional<Outcome> outcome() const noexcept {
        return stage_ == Stage::over ? std::optional(outcome_) : std::nullopt;
    }

private:
    enum class Stage : std::uint8_t { dialling, resolving, subscribing, open, hanging_up, over };

    void call(const Method& method, const Arguments& arguments, Callback on_success);
    void on_connected();
    void acquire_write();
    void subscribe();
    void open();
    [[nodiscard]] bool offers(const std::string& characteristic, const char* socket) const;
    [[nodiscard]] const Properties& device() const {
        return adapter_.properties(path_, device_interface);
    }

    TransportHost& host_;
    Adapter& adapter_;
    const Settings& settings_;
    std::string address_;
    std::string path_;
    std::function<void()> changed_;

    Stage stage_ = Stage::dialling;
    Outcome outcome_ = Outcome::lost;
    Instant give_up_at_;
    Slot call_;
    std::string write_path_;
    std::string notify_path_;
    int mtu_ = 0;
    bool was_connected_ = false;
    bool was_proven_ = false;
    std::optional<Pipe> pipe_;
};

}  // namespace fedling::ble
