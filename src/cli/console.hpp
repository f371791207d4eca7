#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <fedling/runtime/train.hpp>

/// Results go to standard output, and all else to standard error. Each function takes one line,
/// and makes it safe for a terminal.
namespace fedling::cli {

void print_result(std::string_view line);
void print_message(std::string_view line);
void print_notes(std::span<const std::string> notes);
void print_json(const Record& record);

/// Such as "test loss 0.1234, accuracy 96.50%".
[[nodiscard]] std::string describe(const Evaluation& test, std::string_view rows = "test");
/// The score over all the workers, and the worker on whose rows the model does worst.
[[nodiscard]] std::string describe(const HeldOutScores& scores);

/// Such as "8714 parameters" or, with frozen layers, "99 of 8483 parameters".
[[nodiscard]] std::string describe_trained(const Model& model);

/// The last lines of a run: its scores, if it has any, and where its model and its report are.
void print_outcome(const TrainResult& result, const std::filesystem::path& directory);

/// Such as "41.5 KiB".
[[nodiscard]] std::string describe_bytes(std::uint64_t bytes);

/// Shows a run of epochs or rounds: as a bar on a terminal, and as a line for each in a log.
class Progress {
public:
    /// `unit` is "epoch" or "round".
    Progress(std::string unit, std::uint32_t total);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    /// Leaves the bar's last state on its line.
    ~Progress();

    /// Moves the bar to a share of the whole run. Cheap enough to call often.
    void advance(double share);
    /// Reports that the epoch or round `number`, from 1, has ended.
    void finish_step(std::uint32_t number, std::string_view status);
    /// Prints a line above the bar.
    void message(std::string_view line);

private:
    using Clock = std::chrono::steady_clock;

    void draw();

    std::string unit_;
    std::uint32_t total_;
    bool is_terminal_;
    bool is_drawn_ = false;
    double share_ = 0;
    std::string status_;
    Clock::time_point next_draw_{};
};

}  // namespace fedling::cli
