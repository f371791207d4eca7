#pragma once

#include <filesystem>
#include <initializer_list>

#include <fedling/support/error.hpp>

namespace fedling::cli {

/// Refuses an --out that would replace one of `data_files` or, unasked, any other file with
/// something in it. Creates its directory.
inline void check_output_file(const std::filesystem::path& out, bool overwrite,
                              std::initializer_list<std::filesystem::path> data_files = {}) {
    std::error_code ignored;
    for (const std::filesystem::path& input : data_files) {
        if (!std::filesystem::equivalent(out, input, ignored)) continue;
        throw InputError({out.string(), "", "is the data file", "give --out another name"});
    }
    if (std::filesystem::is_directory(out, ignored)) {
        throw InputError({out.string(), "", "is a directory", "give --out the name of a file"});
    }
    if (!overwrite && std::filesystem::is_regular_file(out, ignored) &&
        !std::filesystem::is_empty(out, ignored)) {
        throw InputError({out.string(), "", "already exists",
                          "give --out another name, or add --overwrite to replace it"});
    }
    std::filesystem::create_directories(out.parent_path(), ignored);  // Saving reports a failure.
}

}  // namespace fedling::cli
