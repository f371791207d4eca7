#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <fedling/data/read.hpp>

/// Folders of images (see docs/images.md). `read_dataset` reads them.
namespace fedling {

struct ImageFolder {
    struct Entry {
        std::filesystem::path path;
        std::string label;  ///< The top folder that it is in, if it is in one.
    };

    std::vector<Entry> images;  ///< In order of path.
    std::vector<std::string> notes;
};

/// Opens none of the images. Throws InputError if there are none.
[[nodiscard]] ImageFolder list_images(const std::filesystem::path& folder);

/// For each row, its path within its folder of images. Empty for any other data.
[[nodiscard]] std::vector<std::string> image_names(const Dataset& data);

}  // namespace fedling
