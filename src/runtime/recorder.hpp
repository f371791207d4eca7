#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <fedling/runtime/capture.hpp>

namespace fedling {

/// Finds samples in a board's bytes, and saves them.
class Recorder {
public:
    virtual ~Recorder() = default;

    /// Takes bytes off the front of `input`. Returns whether it saved a sample, and otherwise needs
    /// more.
    [[nodiscard]] virtual bool save_next(std::string& input) = 0;
    /// What to check if nothing comes.
    [[nodiscard]] virtual std::string_view expectation() const = 0;
};

/// Both borrow `options`, whose `log` is set, and throw InputError.
[[nodiscard]] std::unique_ptr<Recorder> make_frame_recorder(const CaptureOptions& options);
[[nodiscard]] std::unique_ptr<Recorder> make_row_recorder(const CaptureOptions& options);

}  // namespace fedling
