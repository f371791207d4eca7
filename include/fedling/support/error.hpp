#pragma once

#include <stdexcept>
#include <string>

namespace fedling {

/// What went wrong, where, and what to do about it. Parts that do not apply stay empty.
struct Diagnosis {
    std::string file;   ///< Or the URL or the peer.
    std::string place;  ///< Such as "line 7, column 3" or "model.layers[2].units".
    std::string cause;
    std::string fix;
};

/// Anything that the hosted library throws. `what()` reads "file: place: cause", then the fix on a
/// line of its own, and is safe to print on a terminal.
class Error : public std::runtime_error {
public:
    explicit Error(Diagnosis diagnosis);

    [[nodiscard]] const Diagnosis& diagnosis() const noexcept { return diagnosis_; }

private:
    Diagnosis diagnosis_;
};

/// A job, a file or an argument is wrong. The program exits with status 2.
class InputError : public Error {
public:
    using Error::Error;
};

/// The input was acceptable, but the run failed. The program exits with status 1.
class RunError : public Error {
public:
    using Error::Error;
};

}  // namespace fedling
