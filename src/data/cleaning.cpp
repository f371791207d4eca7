// A saved model relies on these rules, so a change to them needs a new format version.

#include "data/cleaning.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <utility>

#include <fedling/support/text.hpp>

#include "data/numbers.hpp"

namespace fedling {
namespace {

constexpr std::size_t longest_word_bytes = 64;
/// A word with more digits may be the number of a telephone, a card or an account.
constexpr std::ptrdiff_t most_digits = 3;

using Entity = std::pair<std::string_view, std::string_view>;

constexpr std::array<Entity, 15> entities{{{"amp", "&"},
                                           {"lt", "<"},
                                           {"gt", ">"},
                                           {"quot", "\""},
                                           {"apos", "'"},
                                           {"nbsp", " "},
                                           {"lsquo", "'"},
                                           {"rsquo", "'"},
                                           {"ldquo", "\""},
                                           {"rdquo", "\""},
                                           {"ndash", "-"},
                                           {"mdash", "-"},
                                           {"hellip", "..."},
                                           {"szlig", "\u00DF"},
                                           {"euro", "\u20AC"}}};
/// What follows the letter in an entity such as "&eacute;".
constexpr std::array<Entity, 7> accents{{{"grave", "\u0300"},
                                         {"acute", "\u0301"},
                                         {"circ", "\u0302"},
                                         {"tilde", "\u0303"},
                                         {"uml", "\u0308"},
                                         {"ring", "\u030A"},
                                         {"cedil", "\u0327"}}};

bool is_ascii(char byte) {
    return (byte & 0x80) == 0;
}

char lower(char byte) {
    return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}

bool is_alphanumeric(char byte) {
    return is_digit(byte) || (lower(byte) >= 'a' && lower(byte) <= 'z');
}

bool begins(std::string_view text, std::string_view lower_prefix) {
    return std::ranges::equal(text.substr(0, lower_prefix.size()), lower_prefix, {}, lower);
}

/// What "&name;" stands for, or nothing.
std::string entity_text(std::string_view name) {
    if (name.starts_with('#')) {
        const bool is_hex = begins(name, "#x");
        const char* const end = name.data() + name.size();
        utf8proc_int32_t point = 0;
        if (std::from_chars(name.data() + (is_hex ? 2 : 1), end, point, is_hex ? 16 : 10).ptr !=
                end ||
            point <= 0 || !utf8proc_codepoint_valid(point)) {
            return {};
        }
        std::array<utf8proc_uint8_t, 4> bytes{};
        return {bytes.begin(), bytes.begin() + utf8proc_encode_char(point, bytes.data())};
    }
    const auto* found = std::ranges::find(entities, name, &Entity::first);
    if (found != entities.end()) return std::string(found->second);
    if (name.empty()) return {};
    found = std::ranges::find(accents, name.substr(1), &Entity::first);
    return found == accents.end() ? std::string() : name[0] + std::string(found->second);
}

/// Decodes entities, and turns line breaks such as "<br />" into spaces.
std::string without_html(std::string_view text) {
    constexpr std::size_t longest_markup = 10;
    std::string plain;
    while (!text.empty()) {
        const std::string_view ahead = text.substr(0, longest_markup);
        std::string meaning;
        std::size_t last = 0;
        if (text[0] == '&' && ahead.find(';') != std::string_view::npos) {
            last = ahead.find(';');
            meaning = entity_text(text.substr(1, last - 1));
        } else if (begins(text, "<br>") || begins(text, "<br/>") || begins(text, "<br />")) {
            last = ahead.find('>');
            meaning = " ";
        }
        plain += meaning.empty() ? text.substr(0, 1) : meaning;
        text.remove_prefix(meaning.empty() ? 1 : last + 1);
    }
    return plain;
}

/// One spelling for what looks the same, such as an accent that is a character of its own.
std::string normalized(std::string_view text, int options, utf8proc_custom_func change = nullptr) {
    options |= UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    utf8proc_uint8_t* bytes = nullptr;
    const utf8proc_ssize_t size = utf8proc_map_custom(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
        static_cast<utf8proc_option_t>(options), change, nullptr);
    const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(bytes, &std::free);
    return size < 0 ? std::string(text) : std::string(bytes, bytes + size);
}

struct Character {
    enum class Kind : std::uint8_t {
        space,
        letter,
        apostrophe,
        punctuation,
        word,  ///< An emoji, or a character of a script that has no spaces.
    };

    Kind kind = Kind::space;
    std::size_t bytes = 1;
};

Character first_character(std::string_view text) {
    using Kind = Character::Kind;
    if (is_alphanumeric(text[0])) return {Kind::letter};
    if (text[0] == '\'') return {Kind::apostrophe};
    if (is_ascii(text[0]))
        return {text[0] > ' ' && text[0] <= '~' ? Kind::punctuation : Kind::space};

    utf8proc_int32_t point = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point);
    if (size <= 0) return {};
    const auto bytes = static_cast<std::size_t>(size);
    if (point == U'\u2019') return {Kind::apostrophe, bytes};
    const utf8proc_category_t category = utf8proc_category(point);
    const bool is_ideograph =
        (point >= 0x3040 && point <= 0x9FFF) || (point >= 0x20000 && point <= 0x3FFFF);
    if (category == UTF8PROC_CATEGORY_SO || (category == UTF8PROC_CATEGORY_LO && is_ideograph)) {
        return {Kind::word, bytes};
    }
    // The categories are in the order letters, marks, numbers, punctuation, symbols, the rest.
    if (category == UTF8PROC_CATEGORY_CN || category > UTF8PROC_CATEGORY_SO) {
        return {Kind::space, bytes};
    }
    return {category <= UTF8PROC_CATEGORY_NO ? Kind::letter : Kind::punctuation, bytes};
}

/// Something that could name a person, and the word that stands for all of its kind.
struct Masked {
    std::string_view word;
    std::size_t bytes = 0;
};

std::size_t run_of(std::string_view text, std::string_view marks) {
    const auto belongs = [marks](char byte) {
        return is_alphanumeric(byte) || !is_ascii(byte) ||
               marks.find(byte) != std::string_view::npos;
    };
    return std::ranges::find_if_not(text, belongs) - text.begin();
}

Masked masked_at(std::string_view text, bool has_at_sign) {
    const bool may_be_url = lower(text[0]) == 'h' || lower(text[0]) == 'w';
    if (may_be_url &&
        (begins(text, "http://") || begins(text, "https://") || begins(text, "www."))) {
        return {"<url>", std::min(text.find_first_of(" \t\r\n\"<>"), text.size())};
    }
    if (!has_at_sign) return {};
    constexpr std::size_t longest_mailbox = 64;
    const std::size_t mailbox = run_of(text.substr(0, longest_mailbox), "._+-");
    if (!text.substr(mailbox).starts_with('@')) return {};
    const std::string_view rest = text.substr(mailbox + 1);
    if (run_of(rest, "_") == 0) return {};
    if (mailbox == 0) return {"<user>", 1 + run_of(rest, "_")};
    // In "thanks@ann", as people type it, the first part is a word.
    const std::string_view host = rest.substr(0, run_of(rest, ".-"));
    if (!is_alphanumeric(text[0]) || host.find('.') >= host.find_last_not_of('.')) return {};
    return {"<email>", mailbox + 1 + host.size()};
}

/// Takes the letters at the start of `text`. "Don't" and "dont" are one word.
void take_word(std::string_view& text, bool keep_case, std::string& words) {
    const std::size_t start = words.size();
    // Most words have only these, which need no more than copying.
    const auto plain =
        std::ranges::find_if(text, [](char byte) { return byte < 'a' || byte > 'z'; });
    words += std::string_view(text.begin(), plain);
    text = {plain, text.end()};
    while (!text.empty()) {
        const Character next = first_character(text);
        if (next.kind == Character::Kind::letter) {
            for (const char byte : text.substr(0, next.bytes))
                words += keep_case ? byte : lower(byte);
        } else if (next.kind != Character::Kind::apostrophe) {
            break;
        }
        text.remove_prefix(next.bytes);
    }
    const std::string_view word = std::string_view(words).substr(start);
    if (std::ranges::count_if(word, is_digit) > most_digits) {
        words.replace(start, word.size(), "<number>");
    } else if (word.size() > longest_word_bytes) {
        words.replace(start, word.size(), "<long>");
    }
    words += ' ';
}

}  // namespace

std::string composed(std::string_view text) {
    return std::ranges::all_of(text, is_ascii) ? std::string(text) : normalized(text, 0);
}

std::string folded(std::string_view text) {
    if (std::ranges::all_of(text, is_ascii)) return lower_case(text);
    // Unicode's own folding would also change names that are in lower case already.
    return normalized(text, 0,
                      [](utf8proc_int32_t point, void*) { return utf8proc_tolower(point); });
}

void append_clean_words(std::string_view sentence, const TextRules& rules, std::string& words) {
    std::string decoded;
    if (sentence.find('&') != std::string_view::npos ||
        sentence.find('<') != std::string_view::npos) {
        sentence = decoded = without_html(sentence);
    }
    if (!std::ranges::all_of(sentence, is_ascii)) {
        sentence = decoded = normalized(sentence, UTF8PROC_COMPAT | UTF8PROC_IGNORE |
                                                      (rules.keep_case ? 0 : UTF8PROC_CASEFOLD));
    }
    const bool has_at_sign = sentence.find('@') != std::string_view::npos;
    while (!sentence.empty()) {
        using Kind = Character::Kind;
        const Character next = first_character(sentence);
        const Masked masked =
            next.kind == Kind::space ? Masked{} : masked_at(sentence, has_at_sign);
        if (masked.bytes > 0) {
            words.append(masked.word) += ' ';
            sentence.remove_prefix(masked.bytes);
        } else if (next.kind == Kind::letter) {
            take_word(sentence, rules.keep_case, words);
        } else {
            if (next.kind == Kind::word || (next.kind != Kind::space && rules.keep_punctuation)) {
                words.append(sentence.substr(0, next.bytes)) += ' ';
            }
            sentence.remove_prefix(next.bytes);
        }
    }
}

}  // namespace fedling
