#pragma once

#include <optional>
#include <string>
#include <vector>

#include "adapter.hpp"
#include "pipe.hpp"
#include "settings.hpp"

namespace fedling::ble {

/// Offers Fedling's service on a ready adapter. BlueZ sends each notification to every subscriber,
/// so it serves one central at a time, and advertises only while it has none.
class Peripheral {
public:
    Peripheral(TransportHost& host, Adapter& adapter, const Settings& settings);
    Peripheral(const Peripheral&) = delete;
    Peripheral& operator=(const Peripheral&) = delete;
    ~Peripheral();

    /// Something about the adapter or its devices has changed.
    void update();

private:
    /// Something that bluetoothd has been asked to hold for us.
    struct Listing {
        const char* interface;
        const char* path;
        const char* add;
        const char* remove;
        const char* action;  ///< For `explain`.
        bool is_listed = false;
    };

    void publish();
    void set_listed(Listing& listing, bool wanted);
    bool admit(Message& call, const Properties& options);
    void acquire(Message& call, void (Pipe::*use)(int));
    void write_value(Message& call);
    void hang_up();

    TransportHost& host_;
    Adapter& adapter_;
    const Settings& settings_;
    std::string adapter_path_;
    Timer timer_;
    std::vector<Slot> objects_;
    Listing service_;
    Listing advertisement_;
    Slot listing_call_;
    Instant retry_at_ = 0;

    std::string central_;  // Its path, until it has disconnected.
    Slot hanging_up_;
    std::optional<Pipe> pipe_;
};

}  // namespace fedling::ble
