#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <fedling/data/schema.hpp>

/// The part of a schema, and of a sample, that comes from words and categories.
namespace fedling {

/// The values in the whole table, so that one which only the test rows have gets an input too.
[[nodiscard]] std::vector<CategoryColumn> categories_in(const Table& table);

/// These throw InputError if the data does not suit the model.
[[nodiscard]] std::vector<CategoryColumn> choose_categories(const DataSummary& summary,
                                                            const SchemaRules& rules);
[[nodiscard]] std::vector<std::string> choose_vocabulary(const DataSummary& summary,
                                                         const TextRules& rules);

/// For each of the data's words, its index in the vocabulary from 1, or 0 if it has none.
[[nodiscard]] std::vector<std::uint32_t> bind_words(const Dataset& data, const Schema& schema);
/// For each category column, and each of its names in the table, the input that it turns on.
[[nodiscard]] std::vector<std::vector<std::uint32_t>> bind_categories(const Dataset& data,
                                                                      const Schema& schema,
                                                                      std::uint32_t first_input);
inline constexpr std::uint32_t no_input = UINT32_MAX;

/// Writes the first known words of a sentence, and pads them with zeros.
void write_words(const Words& words, std::uint32_t table_row,
                 std::span<const std::uint32_t> indices, std::span<float> values) noexcept;

}  // namespace fedling
