#include <fedling/nn/samples.hpp>

#include <fedling/spec/assert.hpp>

namespace fedling {
namespace {

std::uint32_t row_length(std::span<const float> values, std::uint32_t rows) noexcept {
    if (rows == 0) return 0;
    FEDLING_ASSERT(values.size() % rows == 0);
    return static_cast<std::uint32_t>(values.size() / rows);
}

}  // namespace

ArraySource::ArraySource(std::span<const float> features,
                         std::span<const std::uint32_t> labels) noexcept
    : rows_(static_cast<std::uint32_t>(labels.size())),
      feature_count_(row_length(features, rows_)),
      features_(features.data()),
      labels_(labels.data()) {}

ArraySource::ArraySource(std::uint32_t rows, std::span<const float> features,
                         std::span<const float> targets) noexcept
    : rows_(rows),
      feature_count_(row_length(features, rows)),
      target_count_(row_length(targets, rows)),
      features_(features.data()),
      targets_(targets.data()) {}

Sample ArraySource::read(std::uint32_t row, std::span<float> /*scratch*/) const noexcept {
    const std::size_t index = row;
    return {.features = {features_ + index * feature_count_, feature_count_},
            .targets = {targets_ + index * target_count_, target_count_},
            .label = labels_ == nullptr ? 0 : labels_[index]};
}

}  // namespace fedling
