#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include <fedling/fedling.h>

#include "link/lossy_path.hpp"

extern "C" {
extern const fedling_model* exported_rooms_model;
extern const fedling_fixed_model* exported_rooms_fixed;
extern const fedling_job *exported_rooms_job, *exported_digits_job;
extern const fedling_data *exported_rooms_0, *exported_rooms_1;
extern const fedling_data *exported_digits_0, *exported_digits_1;
}

/// Boards, radios and flash for the C API, in simulated time.
namespace fedling::test {

/// Exactly so many bytes on the heap, so that a sanitiser sees any overrun.
using Block = std::vector<std::uint8_t>;

[[nodiscard]] std::vector<float> parameters_of(const fedling_model& model);

/// Flash in which a write can only clear bits, and whose power can fail.
struct Flash {
    static constexpr std::size_t slot_bytes = 8192;

    Flash();
    Flash(const Flash&) = delete;

    alignas(FEDLING_STORAGE_BLOCK_BYTES) std::array<std::uint8_t, 2 * slot_bytes> bytes{};
    fedling_storage storage{};
    /// The operation that finds this at 0 is left half done, and later ones do nothing.
    std::int64_t operations_left = INT64_MAX;
};

struct Node {
    /// Its name as a worker; empty for a fleet's key.
    Node(std::string own_name, const Instant& clock);
    Node(const Node&) = delete;

    [[nodiscard]] std::size_t count(fedling_status problem) const;

    std::string name;
    const Instant& now;
    Random random;
    fedling_key key{};
    Flash flash;
    fedling_board board{};
    Block memory;
    std::vector<fedling_event> events;
};

/// A worker, and its radio link to the leader.
struct Member : Node {
    Member(const std::string& own_name, const fedling_data& rows, const Instant& clock,
           const PathFaults& faults);

    [[nodiscard]] fedling_port port(bool of_leader);
    fedling_status start(std::size_t memory_bytes = 1U << 17);

    fedling_data data;
    LossyPath up;
    LossyPath down;
    std::size_t packet_bytes = 244;  ///< Of the connection; 0 while there is none.
    const fedling_splitter* split = nullptr;
    fedling_worker* worker = nullptr;
    fedling_status status = FEDLING_BUSY;
};

struct Fleet {
    explicit Fleet(const fedling_job& wanted) : job(wanted) {}

    Member& add(const fedling_data& rows, const PathFaults& faults = {});
    /// Starts or restarts the leader, in the least memory that it asks for.
    fedling_status start_leader(const fedling_data* own_rows = nullptr);
    /// Polls all until `done`, or until the leader and the workers have ended.
    void run(const std::function<bool()>& done = [] { return false; });
    [[nodiscard]] std::vector<float> model() const;

    fedling_job job;
    Instant now = UINT32_MAX - 500;  // The boards' clocks are about to wrap.
    Node head{"", now};
    std::deque<Member> members;
    fedling_leader* leader = nullptr;
    fedling_status status = FEDLING_BUSY;
};

}  // namespace fedling::test
