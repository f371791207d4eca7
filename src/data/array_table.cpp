#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include <fmt/core.h>

#include <fedling/codec/weights.hpp>
#include <fedling/support/text.hpp>

#include "data/numbers.hpp"
#include "data/readers.hpp"
#include "support/large_buffer.hpp"

namespace fedling {
namespace {

/// IEEE 754 binary16.
struct Half {
    std::uint16_t bits;

    explicit operator double() const {
        float value = 0;
        WeightDecoder decoder(CodecType::float16, {&value, 1});
        static_cast<void>(decoder.write(std::as_bytes(std::span(&bits, 1))));
        return value;
    }
};

template <typename Item>
double load(const char* bytes) {
    Item item{};
    std::memcpy(&item, bytes, sizeof item);
    return static_cast<double>(item);
}

using Loader = double (*)(const char*);

Loader loader_for(const Array& array) {
    if (array.is_text()) {
        throw InputError({array.name, "", "holds text where numbers are needed",
                          "convert it with x.astype('float32'); only labels can be text"});
    }
    const bool is_real = array.kind == Array::Kind::real;
    const bool is_signed = array.kind == Array::Kind::signed_integer;
    switch (array.item_bytes) {
        case 1: return is_signed ? load<std::int8_t> : load<std::uint8_t>;
        case 2: return is_real ? load<Half> : is_signed ? load<std::int16_t> : load<std::uint16_t>;
        case 4: return is_real ? load<float> : is_signed ? load<std::int32_t> : load<std::uint32_t>;
        default:
            return is_real ? load<double> : is_signed ? load<std::int64_t> : load<std::uint64_t>;
    }
}

/// An array as rows and columns.
class Grid {
public:
    Grid(const Array& array, const ReadRules& rules)
        : array_(array),
          rules_(rules),
          rows_(array.shape[0]),
          width_(static_cast<std::uint32_t>(array.size() / rows_)) {}

    [[nodiscard]] std::uint32_t width() const { return width_; }

    [[nodiscard]] std::vector<float> numbers(std::span<const std::uint32_t> columns) const {
        if (columns.empty()) return {};
        const Loader loader = loader_for(array_);
        auto values = large_buffer<std::vector<float>>(rows_ * columns.size());
        float* next = values.data();
        for (std::uint32_t row = 0; row < rows_; ++row) {
            for (const std::uint32_t column : columns) {
                *next++ = static_cast<float>(checked(loader(item(row, column)), row, column));
            }
        }
        return values;
    }

    /// For labels, a missing value is one; for groups, it is a name like any other.
    [[nodiscard]] Categories names(std::uint32_t column, const std::string& name,
                                   bool are_labels) const {
        CategoryBuilder builder(name);
        for (std::uint32_t row = 0; row < rows_; ++row) {
            const std::string_view spelling(item(row, column), array_.item_bytes);
            if (builder.add_again(spelling)) continue;
            const std::string label = array_.is_text()
                                          ? canonical_label(text(spelling, row, column))
                                          : label_of(loader_for(array_)(spelling.data()));
            if (!are_labels || !is_missing(label)) {
                builder.add(spelling, label);
            } else if (allows_missing(rules_)) {
                builder.add_missing();
            } else {
                throw missing_value(rules_, array_.name, place_of(row, column));
            }
        }
        return builder.finish();
    }

private:
    [[nodiscard]] const char* item(std::size_t row, std::size_t column) const {
        return array_.storage.data() + array_.offset + (row * width_ + column) * array_.item_bytes;
    }

    [[nodiscard]] double checked(double value, std::uint32_t row, std::uint32_t column) const {
        if (std::abs(value) <= std::numeric_limits<float>::max()) return value;
        if (!std::isnan(value)) {
            throw InputError({array_.name, place_of(row, column),
                              fmt::format("{} is too large for a 32-bit float", value),
                              "correct it, or change the column's unit"});
        }
        if (!allows_missing(rules_))
            throw missing_value(rules_, array_.name, place_of(row, column));
        return value;
    }

    [[nodiscard]] std::string text(std::string_view spelling, std::uint32_t row,
                                   std::uint32_t column) const {
        std::string result(spelling);
        if (array_.kind == Array::Kind::unicode) {
            result = to_utf8(std::move(result), Encoding::utf32, array_.name);
        }
        result.resize(std::strlen(result.c_str()));  // NumPy pads with nulls.
        check_name(result, array_.name, place_of(row, column));
        return result;
    }

    static std::string place_of(std::uint32_t row, std::uint32_t column) {
        return fmt::format("row {}, column {}", row + 1, column + 1);
    }

    const Array& array_;
    const ReadRules& rules_;
    std::uint32_t rows_;
    std::uint32_t width_;
};

}  // namespace

Table read_array(const Array& array, const ReadRules& rules, Content content) {
    const Grid grid(array, rules);
    const bool has_columns = array.shape.size() <= 2;
    ColumnPlan plan;
    if (has_columns) {
        plan = plan_columns({}, grid.width(), rules, content, array.name);
    } else {
        auto& all = content == Content::targets ? plan.targets : plan.features;
        all.resize(grid.width());
        std::iota(all.begin(), all.end(), 0);
        plan.has_labels = rules.task == Task::classification && plan.targets.size() == 1;
    }

    Table table{.rows = array.shape[0], .origins = {{.file = array.name}}};
    table.shape = {static_cast<std::uint32_t>(plan.features.size())};
    if (!has_columns) table.shape.assign(array.shape.begin() + 1, array.shape.end());
    if (array.kind == Array::Kind::unsigned_integer && array.item_bytes == 1 &&
        plan.features.size() == grid.width()) {
        auto pixels = large_buffer<std::vector<std::uint8_t>>(array.size());
        std::memcpy(pixels.data(), array.items().data(), pixels.size());
        table.features = std::move(pixels);
    } else {
        table.features = grid.numbers(plan.features);
    }
    if (plan.has_labels) {
        table.labels = grid.names(plan.targets[0], "", true);
    } else {
        table.target_count = static_cast<std::uint32_t>(plan.targets.size());
        table.targets = grid.numbers(plan.targets);
    }
    for (const ColumnPlan::Group& group : plan.groups) {
        table.groups.push_back(grid.names(group.column, group.name, false));
    }
    return table;
}

}  // namespace fedling
