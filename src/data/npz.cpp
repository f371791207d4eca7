#include <zip.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>

#include <fmt/core.h>

#include <fedling/support/files.hpp>
#include <fedling/support/text.hpp>

#include "data/array.hpp"
#include "support/large_buffer.hpp"

namespace fedling {
namespace {

/// The arrays in a zip file that is in memory.
class Archive {
public:
    explicit Archive(const FileContents& file) : file_(file) {
        zip_source_t* source =
            zip_source_buffer_create(file.bytes.data(), file.bytes.size(), 0, nullptr);
        if (source == nullptr) throw std::bad_alloc();
        zip_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
        if (!zip_) {
            zip_source_free(source);
            damaged();
        }
        for (zip_int64_t index = 0; index < zip_get_num_entries(zip_.get(), 0); ++index) {
            const char* const entry = zip_get_name(zip_.get(), index, 0);
            const std::string_view name = entry == nullptr ? "" : entry;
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
        constexpr std::uint64_t best_deflate_ratio = 1032;
        const std::string name = fmt::format("{}[{}]", file_.name, keys_[key]);
        zip_stat_t status{};
        const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(
            zip_fopen_index(zip_.get(), entries_[key], 0), zip_fclose);
        if (!entry || zip_stat_index(zip_.get(), entries_[key], 0, &status) != 0 ||
            status.size / best_deflate_ratio > file_.bytes.size()) {
            damaged();
        }
        if (status.size > largest_file_bytes) {
            throw InputError(
                {name, "", fmt::format("is larger than {} bytes", largest_file_bytes), "split it"});
        }
        // Asking for a spare byte reaches the entry's end, where its checksum is verified.
        auto bytes = large_buffer<std::string>(status.size + 1);
        std::size_t size = 0;
        for (zip_int64_t count = 1; count != 0; size += count) {
            count = zip_fread(entry.get(), bytes.data() + size, bytes.size() - size);
            if (count < 0) damaged();
        }
        if (size != status.size) damaged();
        bytes.resize(size);
        return parse_npy({name, std::move(bytes)});
    }

private:
    [[noreturn]] void damaged() const {
        throw InputError({file_.name, "", "the zip archive is cut short or damaged",
                          "copy or download the file again"});
    }

    const FileContents& file_;
    std::unique_ptr<zip_t, decltype(&zip_discard)> zip_{nullptr, zip_discard};
    std::vector<std::string> keys_;
    std::vector<zip_int64_t> entries_;
};

}  // namespace

bool is_zip(std::string_view bytes) noexcept {
    return bytes.starts_with("PK\x03\x04") || bytes.starts_with("PK\x05\x06");
}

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
