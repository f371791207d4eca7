#pragma once

#include <fedling/c_api/data.h>
#include <fedling/nn/samples.hpp>
#include <fedling/spec/schema_form.hpp>

#include "c_api/memory.hpp"

namespace fedling::c_api {

using Names = std::span<const char* const>;

/// None if `names` is null.
[[nodiscard]] inline Names names_of(const char* const* names, std::uint32_t count) noexcept {
    return {names, names == nullptr ? 0 : count};
}
[[nodiscard]] bool are_labels(Names names) noexcept;

/// Whether the counts, names and pointers are consistent. It does not read the rows.
[[nodiscard]] bool is_sound(const fedling_data* data) noexcept;

/// Whether sound data is already as the model takes it, so that its rows can be read in place.
[[nodiscard]] bool is_ready(const fedling_data& data, const SchemaView& schema) noexcept;

/// Writes a row's features and then its targets, as they are. Returns its label.
std::uint32_t read_raw(const fedling_data& data, std::uint32_t row, float* values) noexcept;

/// The scaling of one column, from a list in any of a schema's three forms.
[[nodiscard]] Scaling scaling_at(const PackedArray<Scaling>& scalings,
                                 std::uint32_t column) noexcept;

/// A device's rows as a model sees them: in the schema's order, filled in and scaled.
class DataSource final : public SampleSource {
public:
    DataSource() noexcept = default;
    /// Borrows `data` and what `schema` refers to.
    DataSource(const fedling_data& data, const SchemaView& schema) noexcept;

    /// Checks sound data against a model and the layout of the same schema. Takes memory only if
    /// the columns are in another order.
    [[nodiscard]] fedling_status bind(const RowLayout& layout, const Plan& plan,
                                      Memory& memory) noexcept;

    [[nodiscard]] std::uint32_t size() const noexcept override { return data_->rows; }
    [[nodiscard]] Sample read(std::uint32_t row, std::span<float> scratch) const noexcept override;

    /// Whether a row has had a label out of range, or a value that is not finite.
    [[nodiscard]] bool met_bad_row() const noexcept { return met_bad_row_; }

private:
    [[nodiscard]] fedling_status order_columns(const RowLayout& layout, Memory& memory) noexcept;
    [[nodiscard]] Sample read_in_place(std::uint32_t row) const noexcept;
    [[nodiscard]] std::uint32_t read_in_order(std::uint32_t row, float* values) const noexcept;
    void prepare(std::span<float> values, const PackedArray<Scaling>& scalings,
                 const PackedArray<float>& fills) const noexcept;
    [[nodiscard]] std::uint32_t class_of(std::uint32_t label) const noexcept;

    const fedling_data* data_ = nullptr;
    LabelList classes_;
    PackedArray<Scaling> feature_scalings_;
    PackedArray<Scaling> target_scalings_;
    PackedArray<float> fills_;
    // The model's place for each of the device's columns, followed by room for one raw row.
    std::uint32_t* places_ = nullptr;
    bool is_ready_ = false;
    mutable bool met_bad_row_ = false;
};

}  // namespace fedling::c_api
