#include "support/zip.hpp"

#include <zip.h>

#include <new>
#include <utility>

#include <fmt/core.h>

#include <fedling/support/error.hpp>

#include "support/large_buffer.hpp"

namespace fedling {

ZipArchive::ZipArchive(std::string_view bytes, std::string file)
    : file_(std::move(file)), size_(bytes.size()), zip_(nullptr, zip_discard) {
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    if (source == nullptr) throw std::bad_alloc();
    zip_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
    if (!zip_) {
        zip_source_free(source);
        damaged();
    }
    for (zip_int64_t index = 0; index < zip_get_num_entries(zip_.get(), 0); ++index) {
        const char* const name = zip_get_name(zip_.get(), index, 0);
        names_.emplace_back(name == nullptr ? "" : name);
    }
}

std::string ZipArchive::read(std::size_t index, std::size_t limit_bytes) const {
    constexpr std::uint64_t best_deflate_ratio = 1032;
    zip_stat_t status{};
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(
        zip_fopen_index(zip_.get(), index, 0), zip_fclose);
    if (!entry || zip_stat_index(zip_.get(), index, 0, &status) != 0 ||
        status.size / best_deflate_ratio > size_) {
        damaged();
    }
    if (status.size > limit_bytes) {
        throw InputError({file_, names_[index], fmt::format("is larger than {} bytes", limit_bytes),
                          "split it"});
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
    return bytes;
}

void ZipArchive::damaged() const {
    throw InputError(
        {file_, "", "the zip archive is cut short or damaged", "copy or download the file again"});
}

bool is_zip(std::string_view bytes) noexcept {
    return bytes.starts_with("PK\x03\x04") || bytes.starts_with("PK\x05\x06");
}

}  // namespace fedling
