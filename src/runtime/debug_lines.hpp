#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <fedling/spec/bytes.hpp>

namespace fedling {

/// Picks a board's debug prints out of the bytes between its frames, which also hold boot-loader
/// noise and the remains of damaged frames.
class DebugLines {
public:
    /// Returns the lines that `bytes` complete.
    [[nodiscard]] std::vector<std::string> add(Bytes bytes);

private:
    std::string line_;
    bool follows_noise_ = false;
};

}  // namespace fedling
