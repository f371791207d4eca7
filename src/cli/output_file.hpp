#pragma once

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <string>

#include <fedling/support/error.hpp>
#include <fedling/support/text.hpp>

/// For commands whose --out is one file.
namespace fedling::cli {

using Extensions = std::initializer_list<const char*>;

inline bool has_extension(const std::filesystem::path& path, Extensions extensions) {
    return std::ranges::count(extensions, lower_case(path.extension().string())) > 0;
}

/// This also keeps a slip with --overwrite from replacing a file of another kind.
inline void check_extension(const std::filesystem::path& out, Extensions extensions) {
    if (has_extension(out, extensions)) return;
    std::string choices;
    for (const char* extension : extensions) {
        choices.append(choices.empty() ? "" : " or ").append(extension);
    }
    throw InputError(
        {out.string(), "", "is not a name for this kind of file", "end its name in " + choices});
}

/// Refuses an --out that would replace one of `inputs` or, unasked, any other file with something
/// in it. Creates its directory.
inline void check_output_file(const std::filesystem::path& out, bool overwrite,
                              std::initializer_list<std::filesystem::path> inputs = {}) {
    std::error_code error;
    for (const std::filesystem::path& input : inputs) {
        if (!std::filesystem::equivalent(out, input, error)) continue;
        throw InputError(
            {out.string(), "", "is one of this command's inputs", "give --out another name"});
    }
    if (std::filesystem::is_directory(out, error)) {
        throw InputError({out.string(), "", "is a directory", "give --out the name of a file"});
    }
    if (!overwrite && std::filesystem::is_regular_file(out, error) &&
        !std::filesystem::is_empty(out, error)) {
        throw InputError({out.string(), "", "already exists",
                          "give --out another name, or add --overwrite to replace it"});
    }
    if (!out.has_parent_path()) return;
    std::filesystem::create_directories(out.parent_path(), error);
    if (error) {
        throw InputError({out.string(), "", "its directory cannot be made: " + error.message(),
                          "give --out another place"});
    }
}

}  // namespace fedling::cli
