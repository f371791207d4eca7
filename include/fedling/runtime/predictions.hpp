#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include <fedling/data/schema.hpp>

namespace fedling {

/// The last layer's outputs, row-major. Those of a regression are in the target's units.
struct Predictions {
    std::uint32_t rows = 0;
    std::uint32_t columns = 0;
    std::vector<float> values;

    [[nodiscard]] std::span<const float> operator[](std::size_t row) const noexcept {
        return std::span(values).subspan(row * columns, columns);
    }
};

/// Writes NPY if `path` ends in .npy, and otherwise CSV with a header made from the model's schema.
/// Any `files`, one for each row, are the first column of CSV.
void save_predictions(const Predictions& predictions, const Schema& schema,
                      const std::filesystem::path& path, std::span<const std::string> files = {});

}  // namespace fedling
