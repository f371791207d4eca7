#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include <fedling/runtime/model.hpp>

/// A backbone's outputs as a data set. Both functions throw InputError.
namespace fedling {

/// The rows of `data`, with their labels or targets, as they leave the model's frozen layers or,
/// if it has none, its last layer but one. Given `drop`, as they leave all but so many layers.
[[nodiscard]] Dataset extract_features(const Model& model, const Dataset& data,
                                       std::optional<std::uint32_t> drop = {},
                                       Executor* executor = nullptr);

/// Writes CSV or, if `path` ends in .npy, a matrix with any labels beside it, in `labels_path`.
void save_features(const Dataset& features, const std::filesystem::path& path);
[[nodiscard]] std::filesystem::path labels_path(const std::filesystem::path& matrix);

}  // namespace fedling
