#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <fedling/data/schema.hpp>
#include <fedling/federation/schema_pool.hpp>

namespace fedling {

/// The words and categories at the end of a summary or a schema, which only hosted ends read.
struct Terms {
    std::vector<WordCount> words;  ///< A schema's have no counts.
    std::vector<CategoryColumn> categories;
    bool fills_missing = false;
};

/// Empty if there are neither words nor categories.
[[nodiscard]] std::vector<std::byte> encode_terms(const Terms& terms);
/// `bytes` may have come from anywhere.
[[nodiscard]] std::optional<Terms> parse_terms(Bytes bytes);

/// What a worker may tell of its words: the common ones, in an order that follows from the counts.
[[nodiscard]] std::vector<WordCount> words_to_share(std::vector<WordCount> words,
                                                    const TextRules& rules);

/// Adds up the workers' word counts, and unites their categories.
class TermPool final : public TermSink {
public:
    explicit TermPool(const std::optional<TextRules>& text) : text_(text) {}

    [[nodiscard]] bool add(Bytes terms) noexcept override;

    /// `summary` with the pooled terms. It refers to this pool.
    [[nodiscard]] SummaryView complete(SummaryView summary);

private:
    std::optional<TextRules> text_;
    std::map<std::string, std::uint64_t> rows_with_word_;
    std::vector<std::pair<std::string, std::set<std::string>>> categories_;
    std::vector<std::byte> encoded_;
};

}  // namespace fedling
