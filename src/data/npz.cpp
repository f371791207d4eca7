#include <algorithm>
#include <array>

#include <fmt/core.h>

#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>

#include "data/array.hpp"
#include "support/zip.hpp"

namespace fedling {
namespace {

/// The arrays in a zip file that is in memory.
class Archive {
public:
    explicit Archive(const FileContents& file) : file_(file), zip_(file.bytes, file.name) {
        for (std::size_t index = 0; index < zip_.names().size(); ++index) {
            const std::string_view name = zip_.names()[index];
            if (!name.ends_with(".npy")) continue;
            keys_.emplace_back(name.substr(0, name.size() - 4));
            entries_.push_back(index);
        }
    }

    [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }

    /// The first key that is one of `stems`, alone or joined to `part` as in "x_train".
    [[nodiscard]] std::optional<std::size_t> find(std::span<const std::string_view> stems,
                                                  std::string_view part) const {
        for (const std::string_view stem : stems) {
            const auto found = std::ranges::find_if(keys_, [&](const std::string& key) {
                const std::string name = lower_case(key);
                if (part.empty()) return name == stem;
                return name == fmt::format("{}_{}", stem, part) ||
                       name == fmt::format("{}_{}", part, stem);
            });
            if (found != keys_.end()) return found - keys_.begin();
        }
        return std::nullopt;
    }

    [[nodiscard]] Array read(std::size_t key) const {
        return parse_npy({fmt::format("{}[{}]", file_.name, keys_[key]),
                          zip_.read(entries_[key], largest_file_bytes)});
    }

private:
    const FileContents& file_;
    ZipArchive zip_;
    std::vector<std::string> keys_;
    std::vector<std::size_t> entries_;
};

}  // namespace

ArchivedArrays parse_npz(const FileContents& file, Purpose purpose) {
    const Archive archive(file);
    const std::vector<std::string>& keys = archive.keys();
    if (keys.empty()) {
        throw InputError({file.name, "", "is a zip archive or a spreadsheet, with no NumPy arrays",
                          "unpack it, or save the sheet as CSV"});
    }
    if (keys.size() == 1) return {archive.read(0)};

    constexpr std::array<std::string_view, 6> feature_stems{"x",      "features", "images",
                                                            "inputs", "data",     "arr_0"};
    constexpr std::array<std::string_view, 6> target_stems{"y",       "labels", "label",
                                                           "targets", "target", "arr_1"};
    for (const std::string_view part : {purpose == Purpose::training ? "train" : "test", ""}) {
        const auto features = archive.find(feature_stems, part);
        if (!features) continue;
        ArchivedArrays arrays{archive.read(*features)};
        const auto targets = archive.find(target_stems, part);
        if (targets && purpose != Purpose::predicting) arrays.targets = archive.read(*targets);
        return arrays;
    }
    throw InputError(
        {file.name, "",
         fmt::format("has the arrays {}, and it is not clear which to use", listed(keys)),
         "save them as numpy.savez(file, x=features, y=labels)"});
}

}  // namespace fedling
