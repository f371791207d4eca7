#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <fedling/data/read.hpp>
#include <fedling/support/csv_cell.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>

#include "data/numbers.hpp"
#include "runtime/recorder.hpp"

namespace fedling {
namespace {

constexpr std::size_t longest_line_bytes = 1U << 20;

/// The numbers of a line such as "1.5, -2" or "x:1.5 y:-2", as Arduino's plotter takes them. None
/// if it has anything else.
std::vector<float> numbers_in(std::string_view line) {
    const char* const delimiters = line.find(',') != std::string_view::npos ? "," : " \t";
    std::vector<float> numbers;
    while (!(line = trim(line)).empty()) {
        const std::string_view cell = line.substr(0, line.find_first_of(delimiters));
        const auto number = parse_number(trim(cell.substr(cell.find(':') + 1)), '.');
        if (!number || !std::isfinite(*number)) return {};
        numbers.push_back(*number);
        line.remove_prefix(std::min(cell.size() + 1, line.size()));
    }
    return numbers;
}

class RowRecorder final : public Recorder {
public:
    explicit RowRecorder(const CaptureOptions& options)
        : options_(options), width_(options.columns.size()) {
        std::error_code ignored;
        std::filesystem::create_directories(options.out.parent_path(), ignored);
        if (!std::filesystem::exists(options.out, ignored)) return;
        const std::string text = to_utf8(read_file(options.out, largest_file_bytes), Encoding::utf8,
                                         options.out.string());
        header_ = text.substr(0, text.find_first_of("\r\n"));
        if (text.empty()) return;
        if (!text.ends_with('\n')) pending_ += '\n';
        if (width_ == 0) width_ = std::ranges::count(header_, ',') / options.window;
        const bool fits =
            options.columns.empty()
                ? header_.ends_with(",label") &&
                      std::cmp_equal(std::ranges::count(header_, ','), width_ * options.window)
                : header_ == make_header();
        if (fits) return;
        throw InputError({options.out.string(), "line 1", "is not the header that these rows need",
                          "give the --columns and --window that made the file, or another --out"});
    }

    bool save_next(std::string& input) override {
        for (std::size_t end = 0; (end = input.find_first_of("\r\n")) != std::string::npos;) {
            const std::string line = input.substr(0, end);
            input.erase(0, end + 1);
            if (std::exchange(is_at_line_start_, true) && !trim(line).empty() && add(line))
                return true;
        }
        if (input.size() > longest_line_bytes) {
            input.clear();
            is_at_line_start_ = false;
        }
        return false;
    }

    [[nodiscard]] std::string_view expectation() const override {
        return "prints a line of numbers for each reading, as many as the file has columns";
    }

private:
    [[nodiscard]] std::string make_header() const {
        std::string header;
        for (std::size_t index = 0; index < width_ * options_.window; ++index) {
            const std::size_t column = index % width_;
            std::string name = options_.columns.empty() ? fmt::format("x{}", column + 1)
                                                        : options_.columns[column];
            if (options_.window > 1) name += fmt::format("_{}", index / width_ + 1);
            header += csv_cell(name) + ',';
        }
        return header + "label";
    }

    /// Returns whether that completed a row.
    bool add(const std::string& line) {
        const std::vector<float> numbers = numbers_in(line);
        // One line alone could be a greeting such as "version:2".
        if (width_ == 0 && numbers.size() == std::exchange(last_width_, numbers.size())) {
            width_ = numbers.size();
        }
        if (width_ == 0 && !numbers.empty()) return false;
        if (numbers.empty() || numbers.size() != width_) {
            const std::string wanted = width_ == 0 ? "numbers" : counted(width_, "number");
            options_.log(fmt::format("passed over {}, which is not {}", in_quotes(line), wanted));
            row_.clear();  // A window has no gaps.
            return false;
        }
        row_.insert(row_.end(), numbers.begin(), numbers.end());
        if (row_.size() < width_ * options_.window) return false;
        if (header_.empty()) pending_ = (header_ = make_header()) + '\n';
        for (const float number : std::exchange(row_, {})) pending_ += fmt::format("{},", number);
        pending_ += label_cell(options_.label) + '\n';
        append_to_file(options_.out, bytes_of(std::exchange(pending_, {})));
        return true;
    }

    const CaptureOptions& options_;
    std::size_t width_;  // The numbers in a reading; 0 until that is known.
    std::size_t last_width_ = 0;
    std::string header_;
    std::string pending_;
    std::vector<float> row_;
    bool is_at_line_start_ = false;  // The port may open in the middle of a number.
};

}  // namespace

std::unique_ptr<Recorder> make_row_recorder(const CaptureOptions& options) {
    return std::make_unique<RowRecorder>(options);
}

}  // namespace fedling
