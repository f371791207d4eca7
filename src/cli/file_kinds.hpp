#pragma once

#include <filesystem>
#include <string_view>

#include <fedling/support/text.hpp>

/// For commands that take several kinds of file in one argument.
namespace fedling::cli {

/// Whether the name alone shows a model, or the directory of its run.
inline bool is_model_path(const std::filesystem::path& path) {
    std::error_code ignored;
    return path.extension() == ".safetensors" || std::filesystem::is_directory(path, ignored);
}

inline bool is_job(const std::filesystem::path& path, std::string_view bytes) {
    const std::size_t start = bytes.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    return lower_case(path.extension().string()).starts_with(".json") ||
           (start != std::string_view::npos && bytes[start] == '{');
}

}  // namespace fedling::cli
