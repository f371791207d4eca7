#include <fedling/federation/schema_pool.hpp>

#include <algorithm>
#include <memory>

#include <fedling/federation/carver.hpp>
#include <fedling/spec/class_order.hpp>
#include <fedling/spec/digest.hpp>

namespace fedling {
namespace {

/// The first of `labels` that is not among `known`. An empty `known` has them all.
std::optional<std::string_view> first_unknown(LabelList labels, LabelList known) noexcept {
    if (known.empty()) return std::nullopt;
    LabelFinder finder(known);
    for (const std::string_view label : labels) {
        if (!finder.index_of(label)) return label;
    }
    return std::nullopt;
}

std::optional<message::Goodbye> column_mismatch(LabelList found, LabelList expected) noexcept {
    if (const auto column = first_unknown(found, expected)) {
        return message::Goodbye{.reason = Parting::unknown_column, .label = *column};
    }
    if (const auto column = first_unknown(expected, found)) {
        return message::Goodbye{.reason = Parting::missing_column, .label = *column};
    }
    return std::nullopt;
}

/// The name of a single target does not matter, since it cannot be confused with another.
LabelList significant_targets(const RowLayout& layout) noexcept {
    return layout.targets > 1 ? layout.target_columns : LabelList();
}

/// Merges the moments from `first` on, which are in the order of `names`, into `pooled`, which is
/// in the order of `order`.
void merge_columns(const PackedArray<Moments>& moments, std::uint32_t first, LabelList names,
                   LabelList order, std::span<Moments> pooled) noexcept {
    LabelFinder finder(order);
    auto name = names.begin();
    for (std::uint32_t column = 0; column < pooled.size(); ++column) {
        std::uint32_t place = column;
        if (!names.empty()) {
            place = finder.index_of(*name).value_or(column);
            ++name;
        }
        pooled[place].merge(moments[first + column]);
    }
}

}  // namespace

std::optional<message::Goodbye> mismatch(const RowLayout& found,
                                         const RowLayout& expected) noexcept {
    if (auto why = column_mismatch(found.columns, expected.columns)) return why;
    if (found.features != expected.features && expected.features != RowLayout::any_features) {
        return message::Goodbye{Parting::wrong_features, found.features, expected.features};
    }
    if (found.targets != expected.targets) {
        return message::Goodbye{Parting::wrong_targets, found.targets, expected.targets};
    }
    if (auto why = column_mismatch(significant_targets(found), significant_targets(expected))) {
        return why;
    }
    if (const auto label = first_unknown(found.classes, expected.classes)) {
        return message::Goodbye{.reason = Parting::unknown_class, .label = *label};
    }
    return std::nullopt;
}

std::uint64_t columns_key(const RowLayout& layout) noexcept {
    std::uint64_t key = 0;
    for (const LabelList& list : {layout.columns, significant_targets(layout)}) {
        for (const std::string_view name : list) key += digest(bytes_of(name));
    }
    return key;
}

std::size_t SchemaPool::memory_bytes(std::size_t summary_bytes,
                                     std::uint32_t max_classes) noexcept {
    // The moments take no more room than the summary that they are part of.
    return 2 * summary_bytes + max_classes * std::size_t{1 + limits::label_bytes};
}

SchemaPool::SchemaPool(Bytes reference, std::uint32_t max_classes, MutableBytes memory) noexcept
    : max_classes_(max_classes) {
    Carver carver(memory);
    moments_ = carver.take<Moments>(parse_summary(reference)->moments.size());
    std::uninitialized_fill(moments_.begin(), moments_.end(), Moments{});
    const MutableBytes copy = carver.take<std::byte>(reference.size());
    std::copy(reference.begin(), reference.end(), copy.begin());
    columns_ = parse_summary(copy)->layout;
    columns_.classes = {};
    class_memory_ = carver.take<std::byte>(max_classes * std::size_t{1 + limits::label_bytes});
}

void SchemaPool::insert_class(std::string_view label) noexcept {
    std::size_t offset = 0;
    for (const std::string_view other : classes()) {
        if (class_precedes(label, other)) break;
        offset += 1 + other.size();
    }
    const MutableBytes rest = class_memory_.subspan(offset);
    std::memmove(rest.data() + 1 + label.size(), rest.data(), class_bytes_ - offset);
    ByteWriter writer(rest);
    write_label(writer, label);
    class_bytes_ += writer.size();
    ++class_count_;
}

std::optional<std::string_view> SchemaPool::add(const SummaryView& summary) noexcept {
    const RowLayout& layout = summary.layout;
    LabelFinder finder(classes());
    for (const std::string_view label : layout.classes) {
        if (finder.index_of(label)) continue;
        if (class_count_ == max_classes_) return label;
        insert_class(label);
        finder = LabelFinder(classes());
    }
    rows_ += summary.rows;
    if (!moments_.empty() && !summary.moments.empty()) {
        merge_columns(summary.moments, 0, layout.columns, columns_.columns,
                      moments_.first(layout.features));
        merge_columns(summary.moments, layout.features, significant_targets(layout),
                      significant_targets(columns_), moments_.subspan(layout.features));
    }
    return std::nullopt;
}

SummaryView SchemaPool::pooled() const noexcept {
    SummaryView summary{
        .rows = static_cast<std::uint32_t>(std::min<std::uint64_t>(rows_, limits::rows)),
        .layout = columns_,
        .moments = PackedArray<Moments>(std::span<const Moments>(moments_))};
    summary.layout.classes = classes();
    return summary;
}

}  // namespace fedling
