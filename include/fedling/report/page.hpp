#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <fedling/support/record.hpp>

/// A self-contained web page of figures, charts and tables. Every text in it stays text.
///
///     Page page("Codecs", "KMNIST, 10 workers");
///     page.add(Chart{.title = "Accuracy", .x = {"Round", Unit::count}, .y = {"", Unit::share},
///                    .series = {{.name = "int8", .x = {1, 2}, .y = {0.81, 0.86}}}});
///     page.add(Sheet{.title = "Totals", .columns = {{"Codec"}, {"Sent", Unit::bytes}},
///                    .rows = {{"int8", 41'000}, {"float32", 164'000}}});
///     page.save(out / "report.html");
namespace fedling {

/// How a number is shown.
enum class Unit : std::uint8_t {
    number,  ///< To four significant digits.
    count,
    share,  ///< 0 to 1, as a percentage.
    bytes,
    seconds,
};

/// A table's column, or a chart's axis.
struct Quantity {
    std::string name;
    Unit unit = Unit::number;
};

/// A text, a number or a blank. A number that is not finite is a blank.
struct Cell {
    Cell() = default;
    Cell(std::string text) : value(std::move(text)) {}
    Cell(const char* text) : value(text) {}
    Cell(std::integral auto number) : value(static_cast<double>(number)) {}
    Cell(double number) : value(number) {}
    Cell(std::optional<double> number) : Cell(number ? Cell(*number) : Cell()) {}

    std::variant<std::string, double> value;
};

/// A headline number.
struct Figure {
    Quantity quantity;
    Cell value;
    std::string note;
};

/// A table, which the reader can sort by any column.
struct Sheet {
    static constexpr std::size_t first_rows = 25;  ///< The rest are a click away.
    /// A page leaves out those after these, but for marked ones, and says so.
    static constexpr std::size_t most_rows = 1000;

    std::string title;
    std::string note;
    std::vector<Quantity> columns;
    std::vector<std::vector<Cell>> rows;
    std::vector<std::size_t> marked;  ///< The rows that stand out.

    /// With headings such as "bytes_up", and numbers in full. A text that a spreadsheet would run
    /// as a formula gains an apostrophe.
    [[nodiscard]] std::string csv() const;
};

/// A page thins one of over a thousand points.
struct Series {
    enum class Style : std::uint8_t { line, dashed, dots };
    static constexpr std::size_t grey = 8;  ///< A colour.

    std::string name;
    std::vector<double> x;
    std::vector<double> y;
    /// Empty, or the edges of a band around `y`.
    std::vector<double> low;
    std::vector<double> high;
    Style style = Style::line;
    std::optional<std::size_t> colour;  ///< In the page's palette; by default, the series' index.
};

struct Chart {
    std::string title;
    std::string note;
    Quantity x;
    Quantity y;
    std::vector<Series> series;
    bool log_x = false;
    bool log_y = false;
    /// Where to cut off the y axis, if not at the ends of the data.
    std::optional<double> lowest_y;
    std::optional<double> highest_y;
};

/// Counts, each shaded by its share of its row.
struct Matrix {
    std::string title;
    std::string note;
    std::vector<std::string> names;     ///< Of the rows, and of the columns.
    std::vector<std::uint64_t> counts;  ///< Row-major.
};

/// Shows its parts in the order that they were added, side by side where they fit.
class Page {
public:
    explicit Page(std::string title, std::string subtitle = {});

    Page& add_heading(std::string_view text);
    Page& add_text(std::string_view text);
    Page& add(const std::vector<Figure>& figures);
    Page& add(const Sheet& table);
    Page& add(const Chart& chart);
    Page& add(const Matrix& matrix);

    /// Makes the page fetch "page.json" again and again, until one comes that is not live.
    void make_live() noexcept { is_live_ = true; }

    [[nodiscard]] std::string json() const;
    [[nodiscard]] std::string html() const;
    /// Throws RunError.
    void save(const std::filesystem::path& path) const;

private:
    std::string title_;
    std::string subtitle_;
    std::vector<Record> parts_;
    bool is_live_ = false;
};

}  // namespace fedling
