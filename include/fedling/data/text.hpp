#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Sentences as a model's input (see docs/text.md).
namespace fedling {

/// Where the zeros go that fill up a short sentence.
enum class Pad : std::uint8_t { start, end };

/// A job's `data.text`.
struct TextRules {
    std::string column;
    /// The size of the vocabulary. By default, as many as the model's embedding has room for.
    std::optional<std::uint32_t> words;
    std::optional<std::uint32_t> length;  ///< Of a sentence, if stated: it is the model's input.
    std::filesystem::path vocabulary;     ///< A word on each line, in place of the most frequent.
    /// A worker tells its leader of no word that is in fewer of its distinct sentences.
    std::uint32_t min_rows_to_share = 5;
    bool keep_case = false;
    bool keep_punctuation = false;  ///< Each mark is then a word.
    bool english_stop_words = false;
    std::vector<std::string> stop_words;
    Pad pad = Pad::start;

    bool operator==(const TextRules&) const = default;
};

/// The words of some sentences, with each distinct word stored once.
struct Words {
    TextRules rules;
    std::vector<std::string> names;
    std::vector<std::uint32_t> codes;  ///< Indices into `names`, sentence after sentence.
    std::vector<std::size_t> starts;   ///< Of each sentence in `codes`, and then their end.

    [[nodiscard]] std::span<const std::uint32_t> of(std::size_t sentence) const noexcept {
        return std::span(codes).subspan(starts[sentence], starts[sentence + 1] - starts[sentence]);
    }
};

/// Cleans UTF-8 sentences and splits them into words.
[[nodiscard]] Words split_words(std::span<const std::string> sentences, const TextRules& rules);

/// A word, and the number of distinct sentences that have it.
struct WordCount {
    std::string word;
    std::uint32_t rows = 0;

    bool operator==(const WordCount&) const = default;
};

/// The `count` commonest of `words`, commonest first. Ties go by spelling.
[[nodiscard]] std::vector<WordCount> commonest(std::vector<WordCount> words, std::size_t count);

/// The first `rules.words` words of the file `rules.vocabulary`. Throws InputError.
[[nodiscard]] std::vector<std::string> read_vocabulary(const TextRules& rules);

}  // namespace fedling
