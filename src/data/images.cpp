#include <fedling/data/images.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <map>
#include <utility>

#include <fmt/core.h>

#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>
#include <fedling/support/thread_pool.hpp>

#include "data/image_file.hpp"
#include "data/readers.hpp"
#include "support/large_buffer.hpp"

namespace fedling {
namespace {

namespace fs = std::filesystem;
using Entry = ImageFolder::Entry;

/// No column of a job is named with a slash at each end.
constexpr std::string_view names_group = "/file/";
constexpr std::size_t largest_image_bytes = std::size_t{1} << 30;

/// What macOS, Git and Jupyter leave behind.
bool is_hidden(const fs::path& path) {
    const std::string name = path.filename().string();
    return name.starts_with('.') || name == "__MACOSX";
}

/// Formats that cannot be read are listed too, so that they are refused and not left out.
bool is_named_as_image(const fs::path& path) {
    constexpr std::array<std::string_view, 12> extensions{".png",  ".jpg",  ".jpeg", ".jpe",
                                                          ".jfif", ".heic", ".avif", ".webp",
                                                          ".bmp",  ".gif",  ".tif",  ".tiff"};
    const std::string extension = lower_case(path.extension().string());
    return is_named_as_frame(extension) || std::ranges::count(extensions, extension) != 0;
}

std::vector<fs::path> files_under(const fs::path& folder) try {
    constexpr int deepest = 16;
    std::vector<fs::path> files;
    for (fs::recursive_directory_iterator
             walk(folder, fs::directory_options::follow_directory_symlink),
         end;
         walk != end; ++walk) {
        if (walk.depth() > deepest) {
            throw InputError({walk->path().string(), "",
                              fmt::format("is over {} folders deep", deepest),
                              "remove any link that leads back to a folder above it"});
        }
        if (is_hidden(walk->path())) {
            walk.disable_recursion_pending();
        } else if (!walk->is_directory()) {
            files.push_back(walk->path());
        }
    }
    std::sort(files.begin(), files.end());
    return files;
} catch (const fs::filesystem_error& error) {
    throw InputError({folder.string(), "", "cannot be read: " + error.code().message(),
                      "check its permissions, and those of the folders in it"});
}

/// Spreads each class evenly over the rows, so that `last_fraction` takes the last of each.
void interleave(std::vector<Entry>& images) {
    std::map<std::string, double> totals;
    for (const Entry& image : images) {
        if (image.label.empty()) {
            throw InputError({image.path.string(), "", "is not in a class's folder",
                              "put each image in a folder that is named after its class"});
        }
        ++totals[image.label];
    }
    std::map<std::string, double> seen;
    std::multimap<double, Entry> by_place;
    for (Entry& image : images) {
        const double place = (seen[image.label]++ + 0.5) / totals[image.label];
        by_place.emplace(place, std::move(image));
    }
    images.clear();
    for (auto& entry : by_place) images.push_back(std::move(entry.second));
}

/// `contents_of` gives each row's file, on several threads.
Table read_rows(const std::string& name, std::size_t rows, const ReadRules& rules,
                const auto& contents_of) {
    const ImageSize size = wanted_size(rules, name);
    const std::size_t row_bytes = std::size_t{size.height} * size.width * size.channels;
    if (rows > largest_file_bytes / row_bytes) {
        throw InputError({name, "", fmt::format("has images of over {} bytes", largest_file_bytes),
                          "give the model a smaller input"});
    }
    auto pixels = large_buffer<std::vector<std::uint8_t>>(rows * row_bytes);
    std::vector<std::string> notes(rows);
    std::vector<std::exception_ptr> errors(rows);
    std::atomic<std::size_t> failed_row = rows;
    ThreadPool(rows == 1 ? 1 : 0).for_each(rows, [&](std::size_t row) {
        try {
            if (row > failed_row) return;
            notes[row] = read_image(contents_of(row), rules.image.value_or(ImageRules{}), size,
                                    &pixels[row * row_bytes]);
        } catch (...) {
            errors[row] = std::current_exception();
            failed_row = row;
        }
    });
    for (const std::exception_ptr& error : errors) {
        if (error) std::rethrow_exception(error);
    }
    std::erase(notes, "");
    notes.resize(2 * notes.size() > rows ? 1 : 0);  // A few odd scenes mean nothing.
    return {.rows = static_cast<std::uint32_t>(rows),
            .shape = {size.height, size.width, size.channels},
            .features = std::move(pixels),
            .origins = {{.file = name}},
            .notes = std::move(notes)};
}

}  // namespace

ImageFolder list_images(const fs::path& folder) {
    ImageFolder found;
    std::vector<fs::path> others;
    for (const fs::path& file : files_under(folder)) {
        if (!is_named_as_image(file)) {
            others.push_back(file);
            continue;
        }
        const fs::path within = file.lexically_relative(folder);
        const std::string top = within.has_parent_path() ? within.begin()->string() : "";
        check_name(top, file.string(), "its folder's name");
        found.images.push_back({file, canonical_label(top)});
    }
    if (found.images.empty()) {
        throw InputError({folder.string(), "", "is a folder with no PNG, JPEG or RGB565 images",
                          "give a data file, or a folder with a folder of images for each class"});
    }
    if (!others.empty()) {
        found.notes.push_back(fmt::format("{}: left out {} with no image's extension, such as {}",
                                          folder.string(), counted(others.size(), "file"),
                                          others[0].lexically_relative(folder).string()));
    }
    return found;
}

Table read_image_folder(const fs::path& folder, const ReadRules& rules) {
    ImageFolder found = list_images(folder);
    const bool has_labels = rules.purpose != Purpose::predicting;
    if (has_labels) interleave(found.images);
    Table table = read_rows(folder.string(), found.images.size(), rules, [&](std::size_t row) {
        const fs::path& path = found.images[row].path;
        return FileContents{path.string(), read_file(path, largest_image_bytes)};
    });
    CategoryBuilder labels;
    CategoryBuilder names{std::string(names_group)};
    for (const Entry& image : found.images) {
        if (has_labels) labels.add(image.label);
        names.add(image.path.lexically_relative(folder).string());
    }
    table.labels = labels.finish();
    table.groups.push_back(names.finish());
    table.notes.insert(table.notes.end(), found.notes.begin(), found.notes.end());
    return table;
}

Table read_one_image(const FileContents& file, const ReadRules& rules) {
    return read_rows(file.name, 1, rules, [&file](std::size_t /*row*/) { return file; });
}

std::vector<std::string> image_names(const Dataset& data) {
    const std::vector<Categories>& groups = data.table().groups;
    const auto group = std::ranges::find(groups, names_group, &Categories::column);
    std::vector<std::string> names;
    for (std::uint32_t row = 0; group != groups.end() && row < data.size(); ++row) {
        names.push_back(group->names[group->codes[data.table_row(row)]]);
    }
    return names;
}

}  // namespace fedling
