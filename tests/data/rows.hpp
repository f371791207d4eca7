#pragma once

#include <sstream>
#include <string>
#include <vector>

#include <fedling/data/dataset.hpp>

namespace fedling::test {

/// Every row as "features = targets; ", so that a failure shows what was read.
inline std::string rows_of(const Dataset& data) {
    std::ostringstream text;
    std::vector<float> features(data.feature_count());
    for (std::uint32_t row = 0; row < data.size(); ++row) {
        data.read_features(row, features);
        for (const float value : features) text << value << ' ';
        text << '=';
        if (data.has_labels()) text << ' ' << data.label(row);
        for (const float value : data.targets(row)) text << ' ' << value;
        text << "; ";
    }
    return text.str();
}

}  // namespace fedling::test
