#include "cli/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include <fedling/report/run_history.hpp>
#include <fedling/support/text.hpp>

namespace fedling::cli {
namespace {

constexpr const char* clear_line = "\r\x1B[K";

/// Unlike fmt::print, this does not throw: a full log must not end a run.
void write(std::FILE* stream, const std::string& text) {
    std::fwrite(text.data(), 1, text.size(), stream);
}

bool shows_a_bar() {
    const char* const kind = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t terminal_columns() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void print_result(std::string_view line) {
    write(stdout, printable(line) + '\n');
}

void print_message(std::string_view line) {
    write(stderr, printable(line) + '\n');
}

void print_notes(std::span<const std::string> notes) {
    for (const std::string& note : notes) print_message("note: " + note);
}

void print_json(const Record& record) {
    write(stdout, record.indented_json());
}

std::string describe(const Evaluation& test, std::string_view rows) {
    std::string text = fmt::format("{} loss {:.4f}", rows, test.loss);
    if (test.accuracy) text += fmt::format(", accuracy {:.2f}%", 100 * *test.accuracy);
    if (test.rmse) text += fmt::format(", RMSE {:.5g}", *test.rmse);
    return text;
}

std::string describe(const HeldOutScores& scores) {
    std::string text = describe(scores.all, "held-out");
    if (scores.workers.size() == 1) return text;
    const WorkerScore& worst = *std::ranges::max_element(
        scores.workers, {}, [](const WorkerScore& one) { return one.score.loss; });
    return fmt::format("{} (worst {:.4f}, at {})", text, worst.score.loss, in_quotes(worst.worker));
}

std::string describe_trained(const Model& model) {
    const ModelSizes sizes = *measure(model.contents().model.architecture());
    std::string all = counted(sizes.parameters, "parameter");
    if (sizes.frozen_parameters == 0) return all;
    return fmt::format("{} of {}", sizes.parameters - sizes.frozen_parameters, all);
}

void print_outcome(const TrainResult& result, const std::filesystem::path& directory) {
    const auto print_score = [](const std::optional<Evaluation>& score, std::string_view rows) {
        if (score) print_result(describe(*score, rows) + " on " + counted(score->examples, "row"));
    };
    print_score(result.validation, "validation");
    print_score(result.test, "test");
    print_message("the report is " + (directory / report_file_name).string());
    print_result("saved " + (directory / model_file_name).string());
}

std::string describe_bytes(std::uint64_t bytes) {
    if (bytes < 1024) return fmt::format("{} B", bytes);
    auto size = static_cast<double>(bytes) / 1024;
    std::string_view prefixes = "KMGTPE";
    while (size >= 1024) {
        size /= 1024;
        prefixes.remove_prefix(1);
    }
    return fmt::format("{:.1f} {}iB", size, prefixes.front());
}

Progress::Progress(std::string unit, std::uint32_t total)
    : unit_(std::move(unit)), total_(total), is_terminal_(shows_a_bar()) {}

Progress::~Progress() {
    if (is_drawn_) std::fputc('\n', stderr);
}

void Progress::advance(double share) {
    share_ = std::clamp(share, 0.0, 1.0);
    if (is_terminal_ && Clock::now() >= next_draw_) draw();
}

void Progress::finish_step(std::uint32_t number, std::string_view status) {
    status_ = printable(fmt::format("{} {}/{}: {}", unit_, number, total_, status));
    if (!is_terminal_) return write(stderr, status_ + '\n');
    if (number == total_) next_draw_ = {};
    advance(static_cast<double>(number) / total_);
}

void Progress::message(std::string_view line) {
    if (is_drawn_) write(stderr, clear_line);
    print_message(line);
    if (is_drawn_) draw();
}

void Progress::draw() {
    // A line that wrapped could not be redrawn, and the bar gives way before the status does.
    const std::size_t columns = terminal_columns() - 1;
    const std::size_t width = columns >= 100 ? 24 : 8;
    const auto filled = static_cast<std::size_t>(share_ * static_cast<double>(width));
    const std::string line =
        fmt::format("[{:<{}}] {:3.0f}% {}", std::string(filled, '#'), width, 100 * share_, status_);
    write(stderr, clear_line + line.substr(0, columns));
    is_drawn_ = true;
    next_draw_ = Clock::now() + std::chrono::milliseconds(50);
}

}  // namespace fedling::cli
