#pragma once

#include <functional>

#include "adapter.hpp"

namespace fedling::ble {

/// Keeps a ready adapter scanning for Fedling's service, for as long as this exists.
class Discovery {
public:
    /// It tries again after `failed`.
    Discovery(EventLoop& loop, Adapter& adapter, std::function<void(const Diagnosis&)> failed);
    Discovery(const Discovery&) = delete;
    Discovery& operator=(const Discovery&) = delete;
    ~Discovery();

private:
    void start();
    void check();

    Adapter& adapter_;
    std::string path_;
    std::function<void(const Diagnosis&)> failed_;
    Timer timer_;
    Slot call_;
    bool has_started_ = false;
};

}  // namespace fedling::ble
