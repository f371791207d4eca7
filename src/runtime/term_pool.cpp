#include "runtime/term_pool.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <fedling/spec/class_order.hpp>
#include <fedling/spec/limits.hpp>
#include <fedling/support/text.hpp>

#include "runtime/schema_bytes.hpp"

namespace fedling {
namespace {

/// A word may be among the commonest overall without being among any one worker's.
std::size_t candidates(const TextRules& rules) {
    return std::size_t{2} * rules.words.value_or(limits::layer_values);
}

void write_checked(ByteWriter& writer, const std::string& label) {
    writer.write_bytes(LabelStore({label}).list().entries());
}

std::string read_label(ByteReader& reader) {
    std::string label(text_of(reader.read_bytes(reader.read<std::uint8_t>())));
    if (label.empty() || !is_utf8(label)) reader.fail();
    return label;
}

void repeat(ByteReader& reader, const auto& read_item) {
    for (auto count = reader.read<std::uint32_t>(); count > 0 && reader.ok(); --count) read_item();
}

}  // namespace

std::vector<std::byte> encode_terms(const Terms& terms) {
    if (terms.words.empty() && terms.categories.empty()) return {};
    return written_by([&](ByteWriter& writer) {
        writer.write(static_cast<std::uint32_t>(terms.words.size()));
        for (const WordCount& entry : terms.words) {
            write_checked(writer, entry.word);
            writer.write(entry.rows);
        }
        writer.write(static_cast<std::uint32_t>(terms.categories.size()));
        for (const CategoryColumn& category : terms.categories) {
            write_checked(writer, category.column);
            encode(writer, LabelStore(category.values).list());
        }
        writer.write<std::uint8_t>(terms.fills_missing ? 1 : 0);
    });
}

std::optional<Terms> parse_terms(Bytes bytes) {
    Terms terms;
    if (bytes.empty()) return terms;
    ByteReader reader(bytes);
    repeat(reader,
           [&] { terms.words.push_back({read_label(reader), reader.read<std::uint32_t>()}); });
    repeat(reader, [&] {
        auto& values = terms.categories.emplace_back(CategoryColumn{read_label(reader)}).values;
        repeat(reader, [&] { values.push_back(read_label(reader)); });
    });
    terms.fills_missing = reader.read<std::uint8_t>() != 0;
    return reader.ok() ? std::optional(std::move(terms)) : std::nullopt;
}

std::vector<WordCount> words_to_share(std::vector<WordCount> words, const TextRules& rules) {
    std::erase_if(words, [&](const WordCount& one) { return one.rows < rules.min_rows_to_share; });
    return commonest(std::move(words), candidates(rules));
}

bool TermPool::add(Bytes terms) noexcept try {
    const auto parsed = parse_terms(terms);
    if (!parsed) return false;
    for (const WordCount& entry : parsed->words) rows_with_word_[entry.word] += entry.rows;
    for (std::size_t index = 0; index < parsed->categories.size(); ++index) {
        const CategoryColumn& category = parsed->categories[index];
        if (index == categories_.size()) categories_.push_back({category.column, {}});
        categories_[index].second.insert(category.values.begin(), category.values.end());
    }
    return true;
} catch (const std::bad_alloc&) {
    return false;
}

SummaryView TermPool::complete(SummaryView summary) {
    Terms terms;
    for (const auto& [word, rows] : rows_with_word_) {
        terms.words.push_back(
            {word, static_cast<std::uint32_t>(std::min<std::uint64_t>(rows, limits::rows))});
    }
    terms.words = commonest(std::move(terms.words), text_ ? candidates(*text_) : 0);
    for (const auto& [column, values] : categories_) {
        terms.categories.push_back({column, {values.begin(), values.end()}});
        std::ranges::sort(terms.categories.back().values, class_precedes);
    }
    encoded_ = encode_terms(terms);
    summary.terms = encoded_;
    return summary;
}

}  // namespace fedling
