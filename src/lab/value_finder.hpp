#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include <fedling/federation/message_stream.hpp>
#include <fedling/job/job.hpp>

namespace fedling {

/// Follows one direction of a simulation's messages, and picks out what bit errors may reach: the
/// weights of updates, the activations and the gradients, without their scales and labels.
class ValueFinder {
public:
    /// `job` is valid.
    explicit ValueFinder(const Job& job);

    /// Calls `found` with each run of values in the next bytes of the stream.
    void scan(MutableBytes stream, const std::function<void(MutableBytes)>& found);

private:
    struct Run {
        std::size_t begin;
        std::size_t end;
    };

    void begin_body(MessageType type, Bytes payload);

    std::vector<Run> int8_update_;
    std::size_t row_bytes_ = 0;  // At the cut.
    MessageReader reader_;
    std::vector<Run> runs_;  // Of the present body.
    std::size_t offset_ = 0;
};

}  // namespace fedling
