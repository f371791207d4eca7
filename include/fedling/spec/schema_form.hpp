#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <fedling/spec/assert.hpp>
#include <fedling/spec/bytes.hpp>
#include <fedling/spec/scaling.hpp>

/// The binary forms of what a worker tells about its data, and of the schema that it gets back.
/// The views read them in place.
namespace fedling {

/// Names of classes or columns, each stored as a length byte and its text.
class LabelList {
public:
    class Iterator {
    public:
        explicit Iterator(const std::byte* at) noexcept : at_(at) {}

        std::string_view operator*() const noexcept {
            return text_of({at_ + 1, static_cast<std::size_t>(*at_)});
        }
        Iterator& operator++() noexcept {
            at_ += 1 + static_cast<std::size_t>(*at_);
            return *this;
        }
        bool operator==(const Iterator&) const = default;

    private:
        const std::byte* at_;
    };

    LabelList() noexcept = default;
    /// `entries` holds exactly `count` labels, as `write_label` writes them.
    LabelList(std::uint32_t count, Bytes entries) noexcept : count_(count), entries_(entries) {}

    [[nodiscard]] std::uint32_t size() const noexcept { return count_; }
    [[nodiscard]] bool empty() const noexcept { return count_ == 0; }
    [[nodiscard]] Bytes entries() const noexcept { return entries_; }
    [[nodiscard]] Iterator begin() const noexcept { return Iterator(entries_.data()); }
    [[nodiscard]] Iterator end() const noexcept {
        return Iterator(entries_.data() + entries_.size());
    }

private:
    std::uint32_t count_ = 0;
    Bytes entries_;
};

/// Values as they lie in memory, but at any alignment.
template <typename T>
class PackedArray {
public:
    PackedArray() noexcept = default;
    explicit PackedArray(Bytes bytes) noexcept : bytes_(bytes) {}
    explicit PackedArray(std::span<const T> values) noexcept : bytes_(std::as_bytes(values)) {}

    [[nodiscard]] std::uint32_t size() const noexcept {
        return static_cast<std::uint32_t>(bytes_.size() / sizeof(T));
    }
    [[nodiscard]] bool empty() const noexcept { return bytes_.empty(); }

    [[nodiscard]] T operator[](std::uint32_t index) const noexcept {
        FEDLING_ASSERT(index < size());
        T value;
        std::memcpy(&value, bytes_.data() + index * sizeof(T), sizeof(T));
        return value;
    }

    friend void encode(ByteWriter& writer, const PackedArray& array) noexcept {
        writer.write(array.size());
        writer.write_bytes(array.bytes_);
    }
    friend void decode(ByteReader& reader, PackedArray& array) noexcept {
        const auto count = reader.read<std::uint32_t>();
        if (count > reader.rest().size() / sizeof(T)) reader.fail();
        array.bytes_ = reader.read_bytes(reader.ok() ? count * sizeof(T) : 0);
    }

private:
    Bytes bytes_;
};

static_assert(sizeof(Moments) == 24 && sizeof(Scaling) == 8, "neither may have padding");

/// Looks labels up in a list. Each search goes on from the last match, so that matching two lists
/// in the same order takes linear time.
class LabelFinder {
public:
    explicit LabelFinder(LabelList list) noexcept : list_(list), next_(list.begin()) {}

    [[nodiscard]] std::optional<std::uint32_t> index_of(std::string_view label) noexcept;

private:
    LabelList list_;
    LabelList::Iterator next_;
    std::uint32_t next_index_ = 0;
};

/// `label` has at most `limits::label_bytes`.
void write_label(ByteWriter& writer, std::string_view label) noexcept;

void encode(ByteWriter& writer, const LabelList& list) noexcept;
void decode(ByteReader& reader, LabelList& list) noexcept;

/// The part of a summary or a schema that says what is in a row.
struct RowLayout {
    /// What a leader expects while categories, whose number it has yet to learn, fill its input.
    static constexpr std::uint32_t any_features = UINT32_MAX;

    std::uint32_t features = 0;
    std::uint32_t targets = 0;  ///< Regression targets; 0 in classification.
    LabelList columns;          ///< A name for each feature, or none.
    LabelList target_columns;   ///< A name for the label or for each target, or none.
    LabelList classes;
};

/// All that a leader learns about a worker's rows. Its classes are those that occur.
struct SummaryView {
    std::uint32_t rows = 0;
    RowLayout layout;
    /// For each feature and then each target, if the job asks for them.
    PackedArray<Moments> moments;
    Bytes terms;  ///< Its words and categories, which only hosted ends read.
};

/// What every worker of a federation uses to turn its rows into samples. Its columns and classes
/// are in the order of the model's inputs and outputs.
struct SchemaView {
    RowLayout layout;
    /// Each of these has no entry (no scaling), one for all columns, or one for each.
    PackedArray<Scaling> feature_scalings;
    PackedArray<Scaling> target_scalings;
    PackedArray<float> fills;  ///< What stands in for each missing feature, or nothing.
    Bytes terms;               ///< As in `SummaryView`.
};

void encode(ByteWriter& writer, const SummaryView& summary) noexcept;
void encode(ByteWriter& writer, const SchemaView& schema) noexcept;

/// Each checks the whole of `bytes`, which may have come from anywhere, and borrows it.
[[nodiscard]] std::optional<SummaryView> parse_summary(Bytes bytes) noexcept;
[[nodiscard]] std::optional<SchemaView> parse_schema(Bytes bytes) noexcept;

}  // namespace fedling
