#pragma once

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <string>

#include <fedling/support/error.hpp>
#include <fedling/support/text.hpp>

/// For commands whose --out is one file.
namespace fedling::cli {

inline bool has_extension(const std::filesystem::path& path,
                          std::initializer_list<const char*> extensions) {
    return std::ranges::count(extensions, lower_case(path.extension().string())) > 0;
}

/// The extension keeps a slip with --overwrite from replacing the command's own input.
inline void check_destination(const std::string& out, bool overwrite,
                              std::initializer_list<const char*> extensions) {
    if (!has_extension(out, extensions)) {
        throw InputError({out, "", "is not a name for this kind of file",
                          std::string("end its name in ") + *extensions.begin()});
    }
    std::error_code ignored;
    if (!overwrite && std::filesystem::exists(out, ignored)) {
        throw InputError({out, "", "already exists",
                          "give --out another name, or add --overwrite to replace it"});
    }
}

inline void make_folder_for(const std::filesystem::path& file) {
    std::error_code ignored;  // Saving reports a failure.
    std::filesystem::create_directories(file.parent_path(), ignored);
}

}  // namespace fedling::cli
