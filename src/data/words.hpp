#pragma once

#include <cstddef>
#include <vector>

#include <fedling/data/dataset.hpp>

namespace fedling {

/// Each word in the rows of `data`, which has `words()`, in no particular order.
[[nodiscard]] std::vector<WordCount> count_words(const Dataset& data);

}  // namespace fedling
