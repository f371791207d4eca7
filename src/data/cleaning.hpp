#pragma once

#include <string>
#include <string_view>

#include <fedling/data/text.hpp>

namespace fedling {

/// Appends the words of `sentence`, each followed by a space. Stop words are among them.
void append_clean_words(std::string_view sentence, const TextRules& rules, std::string& words);

/// `text` with each accent joined to its letter, which in macOS's file names it is not.
[[nodiscard]] std::string composed(std::string_view text);

/// The same, in lower case in any alphabet: the form in which the names of columns are compared.
[[nodiscard]] std::string folded(std::string_view text);

}  // namespace fedling
