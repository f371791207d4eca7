#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "helpers/program.hpp"

namespace fedling::test {

/// The emulated machine is slow, and may share its processor.
inline constexpr std::chrono::minutes vm_patience{8};

/// Virtual adapters and the real bluetoothd, inside vm/run.sh. The leader has hci0, and worker N
/// has adapter N + 1.
class Room : public testing::Test {
protected:
    enum class Size : std::uint8_t { tiny, kmnist_cnn };

    void SetUp() override;
    void TearDown() override;

    void start_radio(int adapters);
    /// `gatt` holds lines for that section of main.conf. Returns once the adapters are on.
    void start_bluetoothd(const std::string& gatt = "");
    void stop_bluetoothd();
    /// One of radio.py's.
    void order(const std::string& line);
    static void power(int adapter, bool on);
    static Outcome shell(const std::string& command);

    /// Writes a job, its data and the keys.
    void prepare(Size size, int count, int rounds);
    Program& start_leader(const std::string& how, const std::string& url);
    Program& start_worker(int index, const std::string& how, const std::string& url);
    /// Has every worker advertise on its own adapter.
    void start_workers();
    /// Waits for the leader and the workers, and compares their models with those of a run on TCP.
    /// Returns the leader's log.
    std::string expect_same_model_as_over_tcp();

    TempDir folder;
    std::optional<Program> radio;
    std::optional<Program> daemon;
    std::optional<Program> leader;
    std::deque<Program> workers;

private:
    std::string finish_run();

    std::string run_ = "ble";
    int adapters_ = 0;
    int worker_count_ = 0;
};

}  // namespace fedling::test
