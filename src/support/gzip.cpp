#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <climits>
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
std::size_t likely_size(std::string_view bytes) {
    constexpr std::uint64_t plausible_ratio = 32;
    ByteReader trailer(bytes_of(bytes).last(std::min<std::size_t>(bytes.size(), 4)));
    return std::min<std::uint64_t>(trailer.read<std::uint32_t>(), plausible_ratio * bytes.size());
}

uInt at_most_one_call(std::size_t bytes) {
    return static_cast<uInt>(std::min<std::size_t>(bytes, UINT_MAX));
}

}  // namespace

std::string gunzip(std::string bytes, const std::string& name, std::size_t limit_bytes) {
    if (!is_gzipped(bytes)) return bytes;

    z_stream stream{};
    constexpr int gzip_only = MAX_WBITS + 16;
    if (inflateInit2(&stream, gzip_only) != Z_OK) throw std::bad_alloc();
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);

    std::string_view input = bytes;
    auto output = large_buffer<std::string>(std::min(likely_size(bytes), limit_bytes) + 1);
    std::size_t size = 0;
    // Files joined with `cat` are one file of several members. Tapes and tar pad with zeros.
    while (input.find_first_not_of('\0') != std::string_view::npos) {
        inflateReset(&stream);
        for (int status = Z_OK; status != Z_STREAM_END;) {
            if (size == output.size()) output.resize(std::min(2 * size, limit_bytes + 1));
            stream.next_in = reinterpret_cast<const Bytef*>(input.data());
            stream.next_out = reinterpret_cast<Bytef*>(output.data() + size);
            const uInt offered = stream.avail_in = at_most_one_call(input.size());
            const uInt room = stream.avail_out = at_most_one_call(output.size() - size);
            status = inflate(&stream, Z_NO_FLUSH);
            input.remove_prefix(offered - stream.avail_in);
            size += room - stream.avail_out;
            if (size > limit_bytes) {
                throw InputError({name, "",
                                  fmt::format("unpacks to more than {} bytes", limit_bytes),
                                  "check that it is the right file, or split it"});
            }
            if (status != Z_OK && status != Z_STREAM_END) {
                throw InputError({name, fmt::format("byte {}", bytes.size() - input.size()),
                                  status == Z_BUF_ERROR ? "the gzip data is cut short"
                                                        : "the gzip data is damaged",
                                  "copy or download the file again"});
            }
        }
    }
    output.resize(size);
    return output;
}

}  // namespace fedling
