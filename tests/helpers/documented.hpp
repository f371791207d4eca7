#pragma once

#include <fstream>
#include <sstream>
#include <string>

#include <gtest/gtest.h>

namespace fedling::test {

/// A test vector from a page of docs/: the lines that read "NAME HEX...", joined.
inline std::string documented_bytes(const std::string& page, const std::string& name) {
    std::ifstream text(FEDLING_SOURCE_DIR "/docs/" + page);
    std::string bytes;
    for (std::string line; std::getline(text, line);) {
        std::istringstream words(line);
        std::string word;
        if (!(words >> word) || word != name) continue;
        while (words >> word && word.find_first_not_of("0123456789abcdef") == std::string::npos) {
            for (std::size_t index = 0; index < word.size(); index += 2) {
                bytes += static_cast<char>(std::stoi(word.substr(index, 2), nullptr, 16));
            }
        }
    }
    EXPECT_FALSE(bytes.empty()) << name;
    return bytes;
}

}  // namespace fedling::test
