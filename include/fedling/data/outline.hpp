#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <fedling/data/read.hpp>

namespace fedling {

/// What a data file holds, before any job says what its columns are for.
struct DataOutline {
    struct Column {
        static constexpr std::uint64_t most_distinct = 100;

        std::string name;  ///< Empty without a header.
        std::uint64_t numbers = 0;
        std::uint64_t texts = 0;
        std::uint64_t missing = 0;
        std::uint64_t words = 0;  ///< In all of its texts, between spaces.
        /// Its different values, or one more than `most_distinct` if there are more.
        std::uint64_t distinct = 0;
    };

    std::uint64_t rows = 0;
    std::vector<std::uint32_t> shape;  ///< Of one row.
    std::uint64_t width = 0;           ///< The values in one row.
    std::vector<Column> columns;       ///< For CSV only.
    bool has_target_array = false;     ///< An NPZ file has targets beside these rows.
};

/// Only `rules.csv` matters, and the names in `rules.target`, which help to find a header. Throws
/// InputError.
[[nodiscard]] DataOutline outline(FileContents file, const ReadRules& rules = {});

}  // namespace fedling
