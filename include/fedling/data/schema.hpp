#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <fedling/data/dataset.hpp>
#include <fedling/data/read.hpp>
#include <fedling/nn/samples.hpp>
#include <fedling/spec/architecture.hpp>
#include <fedling/spec/scaling.hpp>
#include <fedling/spec/training.hpp>

namespace fedling {

/// How raw rows become a model's inputs and outputs. It is fixed before training, and all workers
/// and the saved model share it.
struct Schema {
    /// The features, in the model's order. Without names, they are taken as they come.
    std::vector<std::string> columns;
    std::vector<std::string> targets;  ///< Their names, if they have any.
    std::vector<std::string> classes;  ///< In the order of the outputs. Empty for regression.
    /// Each of these has no entry (no scaling), one for all columns, or one for each.
    std::vector<Scaling> feature_scalings;
    std::vector<Scaling> target_scalings;
    /// For `Missing::mean`, the raw value that stands in for each feature. Otherwise empty.
    std::vector<float> fills;
    /// Their values are the model's last inputs, which the lists above cover too.
    std::vector<CategoryColumn> categories;
    /// For text, the words whose indices are 1, 2 and so on. 0 pads.
    std::vector<std::string> vocabulary;

    bool operator==(const Schema&) const = default;
};

/// One for each value of each column.
[[nodiscard]] std::uint32_t category_inputs(std::span<const CategoryColumn> categories) noexcept;

/// Extends the lists of a schema, which cover so many numeric features, over its categories.
void add_category_inputs(Schema& schema, std::uint32_t features, bool fills_missing);

/// The classes that so many outputs tell apart: one each, or two for a single output.
[[nodiscard]] constexpr std::uint32_t class_count(std::uint32_t outputs) noexcept {
    return outputs == 1 ? 2 : outputs;
}

/// Whether the schema's lists have the lengths that a model needs.
[[nodiscard]] bool fits_inputs(const Schema& schema, std::uint32_t inputs) noexcept;
[[nodiscard]] bool fits_outputs(const Schema& schema, std::uint32_t outputs) noexcept;

/// What a data set contributes to a schema.
struct DataSummary {
    std::string file;  ///< For messages.
    std::uint32_t rows = 0;
    std::vector<std::string> columns;
    std::vector<std::string> targets;
    std::vector<std::string> classes;      ///< Those present, in `class_precedes` order.
    std::vector<Moments> feature_moments;  ///< Missing values are not counted.
    std::vector<Moments> target_moments;
    std::uint32_t features = 0;  ///< The numeric ones.
    std::vector<CategoryColumn> categories;
    std::vector<WordCount> words;
};

/// The moments take a pass over every value, so they are left empty unless asked for.
[[nodiscard]] DataSummary summarize(const Dataset& data, bool with_moments);

/// What a job says about its schema.
struct SchemaRules {
    Task task = Task::classification;
    std::uint32_t outputs = 0;
    std::vector<std::string> classes;  ///< If empty, those of the data.
    bool standardize_features = false;
    bool standardize_targets = false;
    bool fill_missing = false;
    float divide_by = 1;
    std::uint32_t inputs = 0;  ///< The model's, if known.
    std::vector<CategoryColumn> categories;
    std::optional<TextRules> text;
    /// That of the model which a job starts from, whose layers expect their inputs as before.
    std::optional<Schema> inherited;

    [[nodiscard]] bool needs_moments() const noexcept {
        return standardize_features || standardize_targets || fill_missing;
    }
};

/// Throws InputError if the classes do not match the model's outputs.
[[nodiscard]] Schema make_schema(const DataSummary& summary, const SchemaRules& rules);

/// Throws InputError unless each row has the features for `input`, and no others.
void check_shape(const Dataset& data, Shape input);

/// Throws InputError unless `loss` can learn the numeric targets.
void check_targets(const Dataset& data, Loss loss);

/// A data set as a model sees it: columns in the schema's order, scaled, with labels as outputs.
class DatasetSource final : public SampleSource {
public:
    /// For a model with this input and this many outputs; 0 outputs leaves out the targets. Throws
    /// InputError if a column is absent, a shape differs or a label is not one of the classes.
    DatasetSource(Dataset data, const Schema& schema, Shape input, std::uint32_t outputs);
    /// Also throws if the model starts with an embedding, and an input names none of its rows.
    DatasetSource(Dataset data, const Schema& schema, const Architecture& model,
                  std::uint32_t outputs);

    [[nodiscard]] std::uint32_t size() const noexcept override { return data_.size(); }
    [[nodiscard]] Sample read(std::uint32_t row, std::span<float> scratch) const noexcept override;
    [[nodiscard]] Bytes storage_of(std::uint32_t row) const noexcept override;

private:
    void bind_features(const Schema& schema, Shape input);
    void bind_labels(const Schema& schema);
    void bind_targets(const Schema& schema, std::uint32_t outputs);
    [[nodiscard]] std::span<const float> read_features(std::uint32_t table_row,
                                                       std::span<float> scratch) const noexcept;

    [[nodiscard]] std::span<const float> read_inputs(std::uint32_t table_row,
                                                     std::span<float> scratch) const noexcept;

    Dataset data_;
    std::uint32_t inputs_ = 0;
    std::uint32_t features_ = 0;  // The inputs that are neither words nor categories.
    std::vector<std::uint32_t> index_of_word_;
    std::vector<std::vector<std::uint32_t>> input_of_category_;
    std::vector<std::uint32_t> feature_order_;  // Empty if the table's order is right.
    std::vector<Scaling> feature_scalings_;
    bool is_raw_ = false;  // The table's floats need no change.
    std::vector<float> fills_;
    std::vector<std::uint32_t> class_of_code_;
    std::vector<std::uint32_t> target_order_;
    std::vector<Scaling> target_scalings_;
};

/// The scaling of one column, from a list in any of a schema's three forms.
[[nodiscard]] inline Scaling scaling_of(std::span<const Scaling> scalings,
                                        std::size_t column) noexcept {
    return scalings.empty() ? Scaling{} : scalings[scalings.size() == 1 ? 0 : column];
}

}  // namespace fedling
