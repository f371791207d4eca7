#include <libdeflate.h>

#include <algorithm>
#include <memory>
#include <new>

#include <fmt/core.h>

#include <fedling/support/error.hpp>
#include <fedling/support/files.hpp>

#include "support/large_buffer.hpp"

namespace fedling {
namespace {

bool is_gzipped(std::string_view bytes) {
    return bytes.starts_with("\x1F\x8B");
}

/// The size that the trailer states, if it is plausible. It is only a hint: it may be damaged, and
/// it covers only the last member, modulo 4 GiB.
std::size_t likely_size(std::string_view bytes, std::size_t limit_bytes) {
    constexpr std::uint64_t plausible_ratio = 32;
    ByteReader trailer(bytes_of(bytes).last(std::min<std::size_t>(bytes.size(), 4)));
    return std::min<std::uint64_t>(
        {trailer.read<std::uint32_t>(), plausible_ratio * bytes.size(), limit_bytes});
}

}  // namespace

std::string gunzip(std::string bytes, const std::string& name, std::size_t limit_bytes) {
    if (!is_gzipped(bytes)) return bytes;

    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decoder(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!decoder) throw std::bad_alloc();

    std::string_view input = bytes;
    auto output = large_buffer<std::string>(likely_size(bytes, limit_bytes));
    std::size_t size = 0;
    // Files joined with `cat` are one file of several members. Tapes and tar pad with zeros.
    while (input.find_first_not_of('\0') != std::string_view::npos) {
        std::size_t taken = 0;
        std::size_t given = 0;
        const libdeflate_result result = libdeflate_gzip_decompress_ex(
            decoder.get(), input.data(), input.size(), output.data() + size, output.size() - size,
            &taken, &given);
        if (result == LIBDEFLATE_SUCCESS) {
            input.remove_prefix(taken);
            size += given;
        } else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
            throw InputError({name, "", "the gzip data is cut short or damaged",
                              "copy or download the file again"});
        } else if (output.size() < limit_bytes) {
            // The member starts again, with more room.
            output.resize(std::min(2 * output.size() + 4 * input.size(), limit_bytes));
        } else {
            throw InputError({name, "", fmt::format("unpacks to more than {} bytes", limit_bytes),
                              "check that it is the right file, or split it"});
        }
    }
    output.resize(size);
    return output;
}

}  // namespace fedling
