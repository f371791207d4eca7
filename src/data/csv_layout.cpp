#include "data/csv_layout.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include <fedling/support/text.hpp>

#include "data/cleaning.hpp"
#include "data/columns.hpp"
#include "data/numbers.hpp"

namespace fedling {
namespace {

constexpr std::size_t sampled_rows = 100;
/// Very wide files give a few rows only.
constexpr std::size_t sampled_cells = 20'000;
constexpr std::size_t least_sampled_rows = 8;
constexpr std::size_t most_columns = 1U << 20;

enum class Kind : std::uint8_t { empty, missing, number, word };

struct Row {
    CsvCursor start;
    std::vector<std::string> cells;  ///< Without the empty ones at its end.
    std::vector<Kind> kinds;
    std::size_t span = 0;  ///< Its cells, with those.

    [[nodiscard]] std::size_t count(Kind kind) const { return std::ranges::count(kinds, kind); }
};

Kind kind_of(std::string_view cell) {
    if (cell.empty()) return Kind::empty;
    if (looks_numeric(cell)) return Kind::number;
    return is_missing(cell) ? Kind::missing : Kind::word;
}

/// The first rows of a file, as one delimiter splits them.
struct Excerpt {
    std::vector<Row> rows;
    std::size_t span = 0;  ///< That of most rows.
    bool too_wide = false;

    explicit Excerpt(CsvCursor cursor) {
        std::map<std::size_t, std::size_t> cells_by_span;
        for (std::size_t cells = 0; rows.size() < sampled_rows && cursor.next_row();) {
            Row& row = rows.emplace_back(Row{cursor});
            for (; !cursor.row_ended(); ++row.span) {
                too_wide = row.span == most_columns;
                if (too_wide) return;
                row.kinds.push_back(kind_of(row.cells.emplace_back(cursor.next_cell())));
            }
            while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
            row.kinds.resize(row.cells.size());
            // Weighing by numbers keeps a long preamble from outvoting a short table.
            cells_by_span[row.span] += 1 + 4 * row.count(Kind::number);
            cells += row.span;
            if (cells > sampled_cells && rows.size() >= least_sampled_rows) break;
        }
        const auto commonest = std::ranges::max_element(
            cells_by_span, {}, [](const auto& entry) { return entry.second; });
        if (commonest != cells_by_span.end()) span = commonest->first;
    }

    /// The later half of the excerpt, which is clear of titles.
    [[nodiscard]] std::span<const Row> body() const {
        return std::span(rows).subspan(rows.size() / 2);
    }

    /// How much this looks like a table: 0 if it does not, or else 1 plus the numbers in a row.
    [[nodiscard]] double score() const {
        if (too_wide) return most_columns;
        const auto first = std::ranges::find(rows, span, &Row::span);
        const auto full =
            std::count_if(first, rows.end(), [&](const Row& row) { return row.span >= span; });
        if (span < 2 || 2 * full <= rows.end() - first) return 0;
        std::size_t numbers = 0;
        for (const Row& row : body()) numbers += row.count(Kind::number);
        return 1 + static_cast<double>(numbers) / static_cast<double>(body().size());
    }
};

Excerpt choose_delimiter(const std::string& text, const ReadRules& rules) {
    const CsvFormat& format = rules.csv;
    // Excel's way to state the delimiter: a first line of "sep=;".
    const bool is_stated = text.starts_with("sep=") && text.find_first_of("\r\n") == 5;
    const auto excerpt_with = [&](char delimiter) {
        CsvCursor cursor(text, delimiter);
        cursor.skip_lines(format.skip_lines.value_or(is_stated ? 1 : 0));
        return Excerpt(cursor);
    };
    if (format.delimiter) return excerpt_with(*format.delimiter);
    if (is_stated && std::string_view(",;|\t ").find(text[4]) != std::string_view::npos) {
        return excerpt_with(text[4]);
    }
    // Ties go to the earlier: "1,5;2,5" has decimal commas, and "1, 2" no delimiting space.
    std::optional<Excerpt> best;
    for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
        if (delimiter == ' ' && (rules.text || (best && !rules.categories.empty()))) break;
        Excerpt excerpt = excerpt_with(delimiter);
        const bool beats = excerpt.score() > (best ? best->score() : 0);
        // Spaces are common within cells, so they delimit only if nothing else gives numbers.
        if (beats && (delimiter != ' ' || (excerpt.score() > 1 && (!best || best->score() == 1)))) {
            best = std::move(excerpt);
        }
    }
    return best ? *std::move(best) : excerpt_with('\t');
}

/// Tells a table's header and rows from what people write above them.
class HeaderFinder {
public:
    HeaderFinder(const Excerpt& excerpt, const ReadRules& rules)
        : excerpt_(excerpt), has_given_columns_(!rules.csv.columns.empty()) {
        const auto know = [this](const std::string& name) {
            if (!looks_numeric(name)) known_names_.insert(folded(trim(name)));
        };
        for (const auto* names : {&rules.target, &rules.csv.columns, &rules.features}) {
            std::ranges::for_each(*names, know);
        }
        std::ranges::for_each(rules.categories, know, &CategoryColumn::column);
        if (rules.text) know(rules.text->column);
        std::vector<int> votes(excerpt.span);
        for (const Row& row : excerpt.body()) {
            for (std::size_t column = 0; column < std::min(votes.size(), row.kinds.size());
                 ++column) {
                if (row.kinds[column] == Kind::number) ++votes[column];
                if (row.kinds[column] == Kind::word && row.span >= excerpt.span) --votes[column];
            }
            if (row.span == excerpt.span) width_ = std::max(width_, row.cells.size());
        }
        for (std::size_t column = 0; column < votes.size(); ++column) {
            if (votes[column] > 0 ||
                (votes[column] == 0 && is_number(excerpt.rows.back(), column))) {
                numeric_columns_.push_back(column);
            }
        }
    }

    /// The columns that the rows of data fill.
    [[nodiscard]] std::size_t width() const { return width_; }

    /// The first row that is mostly numbers where the table has numbers.
    [[nodiscard]] const Row* first_data() const {
        const auto found = std::ranges::find_if(excerpt_.rows, [&](const Row& row) {
            const std::size_t numbers = count(row, Kind::number) + count(row, Kind::missing);
            return numbers > count(row, Kind::word) && row.span >= width_;
        });
        return excerpt_.rows.data() + (found - excerpt_.rows.begin());
    }

    [[nodiscard]] const Row* header() const {
        const Row* const end = excerpt_.rows.data() + excerpt_.rows.size();
        const Row* const data = first_data();
        const Row* best = nullptr;
        for (const Row* row = excerpt_.rows.data(); row != end && row <= data; ++row) {
            const bool could_be = row->cells.size() >= width_ &&
                                  (row == data ? is_named_by_job(*row)
                                               : known(*row) > 0 || count(*row, Kind::word) > 0);
            if (could_be && (best == nullptr || rank(*row) > rank(*best))) best = row;
        }
        // With no numbers to go by, a first row of several words is taken to be names.
        const Row& top = excerpt_.rows.front();
        const bool is_all_text = numeric_columns_.empty() && width_ > 1 &&
                                 top.count(Kind::word) == width_ && !has_label(top);
        return best == nullptr && is_all_text && !has_given_columns_ ? &top : best;
    }

    /// Whether a row that passes for a header may be data with a bad cell, such as "#REF!,2.5,cat".
    [[nodiscard]] bool may_be_data(const Row& row) const {
        return known(row) == 0 && (count(row, Kind::number) > 0 || has_label(row));
    }

    /// Whether a row that passes for data may be a header of numbers, such as "0,1,2,label".
    [[nodiscard]] bool may_be_header(const Row& row) const {
        std::size_t counting = 0;
        const std::size_t first = row.cells.front().empty() ? 1 : 0;  // Above an index.
        while (first + counting < row.cells.size() &&
               row.cells[first + counting] == std::to_string(counting)) {
            ++counting;
        }
        return count(row, Kind::word) > 0 ||
               (counting >= 3 && first + counting + row.count(Kind::word) == row.cells.size());
    }

private:
    static bool is_number(const Row& row, std::size_t column) {
        return column < row.kinds.size() && row.kinds[column] == Kind::number;
    }

    [[nodiscard]] std::size_t count(const Row& row, Kind kind) const {
        return std::ranges::count_if(numeric_columns_, [&](std::size_t column) {
            return column < row.kinds.size() && row.kinds[column] == kind;
        });
    }

    [[nodiscard]] std::size_t known(const Row& row) const {
        return std::ranges::count_if(row.cells, [&](const std::string& cell) {
            return known_names_.contains(folded(cell));
        });
    }

    /// A header whose names are numbers looks like data, but for a name that the job gives.
    [[nodiscard]] bool is_named_by_job(const Row& row) const {
        return known(row) > 0 && !has_given_columns_ && !has_label(row);
    }

    /// A label, unlike a name, is seen again below.
    [[nodiscard]] bool has_label(const Row& row) const {
        const auto below = std::span(excerpt_.rows).subspan(&row - excerpt_.rows.data() + 1);
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            const auto repeats = [&](const Row& other) {
                return column < other.cells.size() && other.cells[column] == row.cells[column];
            };
            if (row.kinds[column] == Kind::word && std::ranges::any_of(below, repeats)) return true;
        }
        return false;
    }

    [[nodiscard]] std::tuple<std::size_t, bool, std::size_t> rank(const Row& row) const {
        return {known(row), row.cells.size() <= excerpt_.span, count(row, Kind::word)};
    }

    const Excerpt& excerpt_;
    bool has_given_columns_;
    std::set<std::string> known_names_;
    std::vector<std::size_t> numeric_columns_;
    std::size_t width_ = 0;
};

std::string place_of(const Row& row) {
    return fmt::format("line {}", row.start.line());
}

/// Names in lower case, apart from those that differ only by case.
std::vector<std::string> column_names(std::vector<std::string> names, const std::string& file,
                                      const std::string& place) {
    std::map<std::string, int> uses;
    for (std::string& name : names) {
        name = std::string(trim(name));
        check_name(name, file, place);
        ++uses[folded(name)];
    }
    std::set<std::string> seen;
    for (std::string& name : names) {
        if (uses[folded(name)] == 1) name = folded(name);
        if (!name.empty() && !seen.insert(name).second) {
            throw InputError({file, place, fmt::format("names two columns {}", in_quotes(name)),
                              "rename one; if this is a title, set data.skip_lines"});
        }
    }
    return names;
}

std::vector<std::string> names_in(const Row& header, const std::string& file) {
    std::vector<std::string> names = header.cells;
    // NumPy's savetxt writes its header as a comment.
    if (!names.empty() && names[0].starts_with("# ")) names[0].erase(0, 2);
    if (!names.empty() && names[0] == "#" && header.start.delimiter() == ' ') {
        names.erase(names.begin());
    }
    return column_names(std::move(names), file, place_of(header));
}

/// The first row of a table that has no header. Only rows that cannot be data are passed over.
const Row& first_row(const Excerpt& excerpt, const HeaderFinder& finder) {
    const Row* row = excerpt.rows.data();
    while (row < finder.first_data() && row != &excerpt.rows.back() &&
           row->count(Kind::number) == 0 && row->cells.size() < finder.width()) {
        ++row;
    }
    return *row;
}

}  // namespace

CsvLayout find_layout(const std::string& text, const ReadRules& rules, const std::string& file) {
    const CsvFormat& format = rules.csv;
    const Excerpt excerpt = choose_delimiter(text, rules);
    if (excerpt.rows.empty()) throw InputError({file, "", "has no rows", "check the file"});
    if (excerpt.too_wide) {
        throw InputError({file, place_of(excerpt.rows.back()),
                          fmt::format("has more than {} columns", most_columns),
                          "save the data as NPY"});
    }

    const HeaderFinder finder(excerpt, rules);
    const Row* const top = &excerpt.rows.front();
    const Row* header = format.header == false ? nullptr : finder.header();
    if (format.skip_lines && header != top) header = nullptr;
    const Row& first = format.skip_lines ? *top : first_row(excerpt, finder);
    if (format.header == true && header == nullptr) header = &first;
    // A model brings along the skip_lines of its training file, whose titles this one may lack.
    const std::uint32_t skipped = format.skip_lines.value_or(0);
    if (skipped > 0 && header == nullptr && !format.header && format.columns.empty() &&
        !rules.features.empty()) {
        throw InputError(
            {file, "",
             fmt::format("has no header after the {} of data.skip_lines", counted(skipped, "line")),
             "set data.skip_lines to the number of its titles; if it has no header, set "
             "data.header to false"});
    }
    const Row& start = header != nullptr ? *header : first;
    const bool is_doubtful = header != nullptr ? finder.may_be_data(*header)
                                               : format.columns.empty() && !first.cells.empty() &&
                                                     finder.may_be_header(first);
    if (is_doubtful && !format.header && excerpt.rows.size() > 1) {
        throw InputError({file, place_of(start), "could be a header or a row of data",
                          "set data.header to true or false; data.skip_lines passes over titles"});
    }

    CsvLayout layout{.rows = start.start, .title_rows = static_cast<std::uint32_t>(&start - top)};
    if (header != nullptr) {
        while (!layout.rows.row_ended()) static_cast<void>(layout.rows.next_cell());
    }
    // data.columns replaces a header only if data.header says that there is one to replace.
    if (!format.columns.empty() && (header == nullptr || format.header == true)) {
        layout.names = column_names(format.columns, file, "data.columns");
    } else if (header != nullptr) {
        layout.names = names_in(*header, file);
    }
    layout.width =
        static_cast<std::uint32_t>(layout.names.empty() ? finder.width() : layout.names.size());
    return layout;
}

void finish_row(CsvCursor& cursor, std::uint32_t line, std::uint32_t width,
                const std::string& file) {
    bool has_more = false;
    while (!cursor.row_ended()) has_more |= !cursor.next_cell().empty();
    if (cursor.has_stray_quote()) {
        throw InputError({file, fmt::format("line {}", line), "has a quote that is not closed",
                          "close it, or write a quote within a cell as two"});
    }
    if (has_more) {
        throw InputError(
            {file, fmt::format("line {}", line),
             fmt::format("has more cells than the table's {}", counted(width, "column")),
             "put quotes around any cell that holds the delimiter, or set data.delimiter"});
    }
}

InputError short_row(std::uint32_t line, std::uint32_t cells, std::uint32_t width,
                     const std::string& file) {
    return InputError({file, fmt::format("line {}", line),
                       fmt::format("has {}, but the table has {}", counted(cells, "cell"),
                                   counted(width, "column")),
                       "complete or remove the row; if it is a title, set data.skip_lines"});
}

}  // namespace fedling
