#pragma once

#include <string>
#include <string_view>

#include <fedling/data/text.hpp>

namespace fedling {

/// Appends the words of `sentence`, each followed by a space. Stop words are among them.
void append_clean_words(std::string_view sentence, const TextRules& rules, std::string& words);

}  // namespace fedling
