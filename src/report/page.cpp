#include <fedling/report/page.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <fedling/support/csv_cell.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>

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

/// As many points and digits as a chart can show, with both ends.
std::vector<float> thinned(const std::vector<double>& values) {
    constexpr std::uint64_t most_points = 1001;
    if (values.size() <= most_points) return {values.begin(), values.end()};
    std::vector<float> kept(most_points);
    for (std::uint64_t index = 0; index < most_points; ++index) {
        kept[index] = static_cast<float>(values[index * (values.size() - 1) / (most_points - 1)]);
    }
    return kept;
}

Record record_of(const Series& series, std::size_t index) {
    constexpr std::array styles{"line", "dashed", "dots"};
    return {{"name", series.name},
            {"x", thinned(series.x)},
            {"y", thinned(series.y)},
            {"low", thinned(series.low)},
            {"high", thinned(series.high)},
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

std::string heading_of(const Quantity& column) {
    std::string name = lower_case(column.name);
    std::ranges::replace_if(name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
    const bool needs_unit = column.unit == Unit::seconds && !name.ends_with("seconds");
    return csv_cell(needs_unit ? name + "_seconds" : name);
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
    add_line(columns, heading_of);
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
    std::vector<bool> is_marked(table.rows.size());
    for (const std::size_t index : table.marked) is_marked.at(index) = true;
    std::vector<Record::Value> rows;
    std::vector<std::size_t> marked;
    for (std::size_t index = 0; index < table.rows.size(); ++index) {
        if ((is_marked[index] ? marked.size() : index) >= Sheet::most_rows) continue;
        if (is_marked[index]) marked.push_back(rows.size());
        std::vector<Record::Value> cells;
        for (const Cell& cell : table.rows[index]) cells.push_back(value_of(cell));
        rows.emplace_back(cells);
    }
    Sheet top{.title = table.title, .note = table.note};
    if (rows.size() < table.rows.size()) {
        top.note +=
            fmt::format(" This page has {} of the {} rows.", rows.size(), table.rows.size());
    }
    parts_.push_back(card("table", top)
                         .add({{"columns", columns}, {"rows", rows}, {"marked", marked}})
                         .add("first_rows", Sheet::first_rows));
    return *this;
}

Page& Page::add(const Chart& chart) {
    std::vector<Record> series;
    series.reserve(chart.series.size());
    for (const Series& one : chart.series) series.push_back(record_of(one, series.size()));
    Record y = record_of(chart.y).add("log", chart.log_y);
    if (chart.lowest_y) y.add("low", *chart.lowest_y);
    if (chart.highest_y) y.add("high", *chart.highest_y);
    parts_.push_back(card("chart", chart)
                         .add("x", record_of(chart.x).add("log", chart.log_x))
                         .add("y", y)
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
