#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <fedling/data/read.hpp>

#include "data/csv_cursor.hpp"

namespace fedling {

/// Where the table in a CSV file is, and what its columns are called.
struct CsvLayout {
    CsvCursor rows;  ///< Just before the first row of data.
    std::uint32_t width = 0;
    std::vector<std::string> names;  ///< In lower case. Empty if the columns have none.
    std::uint32_t title_rows = 0;    ///< Rows above the table that were passed over.
};

/// Works out, from the first rows of `text`, what `rules.csv` leaves unsaid. A row that could be
/// data is never passed over: it is left for the reader to accept or refuse. Throws InputError.
[[nodiscard]] CsvLayout find_layout(const std::string& text, const ReadRules& rules,
                                    const std::string& file);

/// Takes the rest of the row that began on `line`. Throws InputError if that holds anything, or if
/// the row had a stray quote.
void finish_row(CsvCursor& cursor, std::uint32_t line, std::uint32_t width,
                const std::string& file);

[[nodiscard]] InputError short_row(std::uint32_t line, std::uint32_t cells, std::uint32_t width,
                                   const std::string& file);

}  // namespace fedling
