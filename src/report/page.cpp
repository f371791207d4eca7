#include <fedling/report/page.hpp>

#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <fedling/support/csv_cell.hpp>
#include <fedling/support/files.hpp>

namespace fedling {

namespace embedded {
extern const std::string_view page_html, page_css, page_js, chart_js;
}  // namespace embedded

namespace {

Record record_of(const Quantity& quantity) {
    constexpr std::array units{"number", "count", "share", "bytes", "seconds"};
    return {{"name", quantity.name}, {"unit", units.at(static_cast<std::size_t>(quantity.unit))}};
}

Record::Value value_of(const Cell& cell) {
    return std::visit([](const auto& value) { return Record::Value(value); }, cell.value);
}

/// No chart shows more digits than a float has, and the page is half the size.
std::vector<float> rounded(const std::vector<double>& values) {
    return {values.begin(), values.end()};
}

Record record_of(const Series& series, std::size_t index) {
    constexpr std::array styles{"line", "dashed", "dots"};
    return {{"name", series.name},
            {"x", rounded(series.x)},
            {"y", rounded(series.y)},
            {"low", rounded(series.low)},
            {"high", rounded(series.high)},
            {"style", styles.at(static_cast<std::size_t>(series.style))},
            {"colour", series.colour.value_or(index)}};
}

Record card(const char* kind, const auto& part) {
    return {{"kind", kind}, {"title", part.title}, {"note", part.note}};
}

/// JSON with no "<", so that no text in it can end its element.
std::string within_script(std::string_view json) {
    std::string text;
    text.reserve(json.size());
    for (const char letter : json) letter == '<' ? text += "\\u003c" : text += letter;
    return text;
}

std::string csv_of(const Cell& cell) {
    if (const auto* const text = std::get_if<std::string>(&cell.value)) return csv_cell(*text);
    const double number = std::get<double>(cell.value);
    return std::isfinite(number) ? fmt::format("{}", number) : "";
}

}  // namespace

std::string Sheet::csv() const {
    std::string text;
    const auto add_line = [&text](const auto& cells, const auto& spell) {
        for (std::size_t index = 0; index < cells.size(); ++index) {
            text += (index == 0 ? "" : ",") + spell(cells[index]);
        }
        text += '\n';
    };
    add_line(columns, [](const Quantity& column) { return csv_cell(column.name); });
    for (const std::vector<Cell>& row : rows) add_line(row, csv_of);
    return text;
}

Page::Page(std::string title, std::string subtitle)
    : title_(std::move(title)), subtitle_(std::move(subtitle)) {}

Page& Page::add_heading(std::string_view text) {
    parts_.push_back({{"kind", "heading"}, {"text", text}});
    return *this;
}

Page& Page::add_text(std::string_view text) {
    parts_.push_back({{"kind", "text"}, {"text", text}});
    return *this;
}

Page& Page::add(const std::vector<Figure>& figures) {
    std::vector<Record> each;
    each.reserve(figures.size());
    for (const Figure& figure : figures) {
        each.push_back(record_of(figure.quantity)
                           .add("value", value_of(figure.value))
                           .add("note", figure.note));
    }
    parts_.push_back({{"kind", "figures"}, {"figures", each}});
    return *this;
}

Page& Page::add(const Sheet& table) {
    std::vector<Record> columns;
    columns.reserve(table.columns.size());
    for (const Quantity& column : table.columns) columns.push_back(record_of(column));
    std::vector<Record::Value> rows;
    rows.reserve(table.rows.size());
    for (const std::vector<Cell>& row : table.rows) {
        std::vector<Record::Value> cells;
        cells.reserve(row.size());
        for (const Cell& cell : row) cells.push_back(value_of(cell));
        rows.emplace_back(cells);
    }
    parts_.push_back(
        card("table", table).add({{"columns", columns}, {"rows", rows}, {"marked", table.marked}}));
    return *this;
}

Page& Page::add(const Chart& chart) {
    std::vector<Record> series;
    series.reserve(chart.series.size());
    for (const Series& one : chart.series) series.push_back(record_of(one, series.size()));
    parts_.push_back(card("chart", chart)
                         .add("x", record_of(chart.x).add("log", chart.log_x))
                         .add("y", record_of(chart.y).add("log", chart.log_y))
                         .add("series", series));
    return *this;
}

Page& Page::add(const Matrix& matrix) {
    parts_.push_back(
        card("matrix", matrix).add("names", matrix.names).add("counts", matrix.counts));
    return *this;
}

std::string Page::json() const {
    return Record{{"title", title_}, {"subtitle", subtitle_}, {"live", is_live_}, {"parts", parts_}}
        .json();
}

std::string Page::html() const {
    return fmt::format(fmt::runtime(embedded::page_html), fmt::arg("style", embedded::page_css),
                       fmt::arg("content", within_script(json())),
                       fmt::arg("chart_js", embedded::chart_js),
                       fmt::arg("script", embedded::page_js));
}

void Page::save(const std::filesystem::path& path) const {
    replace_file(path, bytes_of(html()));
}

}  // namespace fedling
