#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <fedling/data/partition.hpp>
#include <fedling/data/schema.hpp>
#include <fedling/spec/schema_form.hpp>

/// Between the hosted summary and schema, and their binary forms.
namespace fedling {

/// What `write` puts in a `ByteWriter`. It is called twice: first to measure.
std::vector<std::byte> written_by(const auto& write) {
    ByteWriter counter;
    write(counter);
    std::vector<std::byte> bytes(counter.size());
    ByteWriter writer(bytes);
    write(writer);
    return bytes;
}

/// Owns the bytes behind a `LabelList`.
class LabelStore {
public:
    /// Throws InputError, which names `file`, if a label is too long.
    explicit LabelStore(const std::vector<std::string>& labels, const std::string& file = {});

    [[nodiscard]] LabelList list() const noexcept { return {count_, entries_}; }

private:
    std::uint32_t count_;
    std::vector<std::byte> entries_;
};

/// What a worker tells its leader. Throws InputError if `rows` cannot train a model for `input`.
[[nodiscard]] std::vector<std::byte> encode_summary(const Split& rows, Shape input,
                                                    bool with_moments);
[[nodiscard]] DataSummary decode_summary(const SummaryView& summary);

/// `layout` gives the numbers of features and targets.
[[nodiscard]] std::vector<std::byte> encode_schema(Schema schema, const RowLayout& layout);
[[nodiscard]] Schema decode_schema(const SchemaView& schema);

}  // namespace fedling
