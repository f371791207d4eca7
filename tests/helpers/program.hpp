#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "helpers/temp_dir.hpp"

namespace fedling::test {

struct Outcome {
    int status = 0;  ///< The exit status, or 128 plus the signal that ended the process.
    std::string output;
    std::string errors;
};

/// A child process with its output captured. It is killed if it outlives this object.
class Program {
public:
    static constexpr std::chrono::seconds patience{120};

    /// Starts the real `fedling` with these arguments.
    explicit Program(std::vector<std::string> arguments);
    Program(const std::string& executable, std::vector<std::string> arguments);
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;
    ~Program();

    [[nodiscard]] bool is_running();
    void kill(int signal = SIGKILL);

    /// Waits for it to end. Throws if it does not in time.
    Outcome wait(std::chrono::milliseconds limit = patience);
    /// Waits until standard error holds `text`, and returns all of it so far. Throws if the process
    /// ends first, or the time does.
    std::string wait_for(std::string_view text, std::chrono::milliseconds limit = patience);

private:
    TempDir captured_;
    pid_t process_ = 0;
    std::optional<int> status_;
};

/// Runs `fedling` to its end.
Outcome run_program(std::vector<std::string> arguments);

}  // namespace fedling::test
