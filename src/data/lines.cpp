#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <fedling/support/text.hpp>

#include "data/readers.hpp"

namespace fedling {

bool is_named_as_table(std::string_view file) {
    std::string name = lower_case(file);
    if (name.ends_with(".gz")) name.resize(name.size() - 3);
    return name.ends_with(".csv") || name.ends_with(".tsv");
}

Table read_lines(FileContents file, Encoding encoding) {
    Table table{.shape = {0}, .origins = {{.file = file.name, .is_text = true}}};
    const std::string text = csv_text(std::move(file), {.encoding = encoding});
    std::string_view rest = text;
    rest = rest.substr(0, rest.find_last_not_of(" \t\r\n") + 1);
    while (!rest.empty()) {
        const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
        ++table.rows;
        if (!is_utf8(line)) {
            throw not_utf8(table.origins[0].file, fmt::format("line {}", table.rows));
        }
        table.sentences.emplace_back(line);
        rest.remove_prefix(line.size());
        rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
    }
    return table;
}

}  // namespace fedling
