#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <fedling/federation/messages.hpp>
#include <fedling/spec/schema_form.hpp>

namespace fedling {

/// Why a worker whose rows are laid out as `found` cannot join a federation that expects
/// `expected`, if it cannot. Columns may come in any order. A list that is empty matches any.
[[nodiscard]] std::optional<message::Goodbye> mismatch(const RowLayout& found,
                                                       const RowLayout& expected) noexcept;

/// Equal for layouts with the same column names, in whatever order; 0 if they have none.
[[nodiscard]] std::uint64_t columns_key(const RowLayout& layout) noexcept;

/// Pools `SummaryView::terms`, which takes a heap.
class TermSink {
public:
    /// Returns false, and takes nothing, if they are damaged.
    [[nodiscard]] virtual bool add(Bytes terms) noexcept = 0;

protected:
    ~TermSink() = default;
};

/// Pools workers' summaries into one: the union of their classes, and their merged moments.
class SchemaPool {
public:
    [[nodiscard]] static std::size_t memory_bytes(std::size_t summary_bytes,
                                                  std::uint32_t max_classes) noexcept;

    /// Takes the names and the order of the columns from `reference`, an encoded summary that
    /// `parse_summary` accepts. It is copied into `memory`, which is aligned for a double.
    SchemaPool(Bytes reference, std::uint32_t max_classes, MutableBytes memory) noexcept;

    /// The layout that each summary must match. It has no classes.
    [[nodiscard]] const RowLayout& columns() const noexcept { return columns_; }

    /// Rounding depends on the order, so add summaries in a fixed one. Returns the class for which
    /// there is no room, if there is one.
    [[nodiscard]] std::optional<std::string_view> add(const SummaryView& summary) noexcept;

    /// It refers to the pool's memory.
    [[nodiscard]] SummaryView pooled() const noexcept;

private:
    [[nodiscard]] LabelList classes() const noexcept {
        return {class_count_, class_memory_.first(class_bytes_)};
    }
    void insert_class(std::string_view label) noexcept;

    RowLayout columns_;
    std::span<Moments> moments_;
    MutableBytes class_memory_;
    std::size_t class_bytes_ = 0;
    std::uint32_t class_count_ = 0;
    std::uint32_t max_classes_;
    std::uint64_t rows_ = 0;
};

}  // namespace fedling
