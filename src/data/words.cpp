#include "data/words.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_set>
#include <utility>

#include <fmt/core.h>

#include <fedling/spec/digest.hpp>
#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>

#include "data/cleaning.hpp"
#include "data/numbers.hpp"
#include "data/readers.hpp"

namespace fedling {
namespace {

/// It has no negation, and no "but", since those turn a sentence's meaning round.
constexpr std::string_view english_stop_words =
    "a about am an and are as at be been being by did do does for from had has have he her here "
    "hers him his how i if im in into is it its ive me my of on or our ours she than that the "
    "their theirs them then there these they this those to us was we were what when where which "
    "who whom will with would you your youre yours";

/// Calls `visit` with each cleaned word of `sentence`. `buffer` saves an allocation.
void for_each_word(std::string_view sentence, const TextRules& rules, std::string& buffer,
                   const auto& visit) {
    buffer.clear();
    append_clean_words(sentence, rules, buffer);
    for (std::string_view rest = buffer; !rest.empty();) {
        const std::size_t size = rest.find(' ');
        visit(rest.substr(0, size));
        rest.remove_prefix(size + 1);
    }
}

}  // namespace

Words split_words(std::span<const std::string> sentences, const TextRules& rules) {
    constexpr std::uint32_t stop_word = UINT32_MAX;
    CodeMap codes;
    std::string buffer;
    const auto stop_at = [&](std::string_view word) { codes.emplace(word, stop_word); };
    if (rules.english_stop_words) for_each_word(english_stop_words, rules, buffer, stop_at);
    for (const std::string& word : rules.stop_words) for_each_word(word, rules, buffer, stop_at);

    Words words{.rules = rules, .starts = {0}};
    for (const std::string& sentence : sentences) {
        for_each_word(sentence, rules, buffer, [&](std::string_view word) {
            auto found = codes.find(word);
            if (found == codes.end()) {
                found = codes.emplace(word, static_cast<std::uint32_t>(words.names.size())).first;
                words.names.emplace_back(word);
            }
            if (found->second != stop_word) words.codes.push_back(found->second);
        });
        words.starts.push_back(words.codes.size());
    }
    return words;
}

std::vector<WordCount> count_words(const Dataset& data) {
    const Words& words = *data.words();
    std::vector<std::uint32_t> rows(words.names.size());
    std::vector<std::uint32_t> last_seen(words.names.size(), UINT32_MAX);
    // A message that was sent five times must not make its words look common.
    std::unordered_set<std::uint64_t> sentences(data.size());
    for (std::uint32_t row = 0; row < data.size(); ++row) {
        const auto codes = words.of(data.table_row(row));
        if (!sentences.insert(digest(std::as_bytes(codes))).second) continue;
        for (const std::uint32_t code : codes) {
            if (std::exchange(last_seen[code], row) != row) ++rows[code];
        }
    }
    std::vector<WordCount> counts;
    for (std::size_t code = 0; code < rows.size(); ++code) {
        if (rows[code] > 0) counts.push_back({words.names[code], rows[code]});
    }
    return counts;
}

std::vector<WordCount> commonest(std::vector<WordCount> words, std::size_t count) {
    std::ranges::sort(words, [](const WordCount& one, const WordCount& other) {
        return std::tie(other.rows, one.word) < std::tie(one.rows, other.word);
    });
    words.resize(std::min(count, words.size()));
    return words;
}

std::vector<std::string> read_vocabulary(const TextRules& rules) {
    const std::string file = rules.vocabulary.string();
    const Table lines = read_lines({file, read_file(rules.vocabulary, largest_file_bytes)}, {});
    std::vector<std::string> vocabulary;
    std::string buffer;
    for (std::uint32_t line = 0; line < lines.rows && vocabulary.size() != rules.words; ++line) {
        // Word lists often have a count or a vector after each word.
        std::string_view entry = trim(lines.sentences[line]);
        entry = entry.substr(0, entry.find_first_of(" \t"));
        if (entry.empty()) continue;
        check_name(entry, file, fmt::format("line {}", line + 1));
        std::vector<std::string> cleaned;
        for_each_word(entry, rules, buffer, [&](auto word) { cleaned.emplace_back(word); });
        const bool is_literal = cleaned.size() != 1 || entry.starts_with('<');
        vocabulary.push_back(is_literal ? std::string(entry) : cleaned[0]);
    }
    if (vocabulary.empty()) throw InputError({file, "", "has no words", "put one on each line"});
    return vocabulary;
}

}  // namespace fedling
