#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fedling/data/read.hpp>

namespace fedling {

/// The contents of an IDX or NPY file, with a row along the first axis.
struct Array {
    enum class Kind : std::uint8_t { unsigned_integer, signed_integer, real, bytes, unicode };

    std::string name;  ///< For messages.
    Kind kind = Kind::real;
    std::uint32_t item_bytes = 0;
    std::vector<std::uint32_t> shape;
    std::string storage;
    std::size_t offset = 0;  ///< From here on, `storage` holds the items: row-major, little-endian.

    [[nodiscard]] std::string_view items() const noexcept {
        return std::string_view(storage).substr(offset);
    }
    [[nodiscard]] std::size_t size() const noexcept { return items().size() / item_bytes; }
    [[nodiscard]] bool is_text() const noexcept { return kind >= Kind::bytes; }

    /// Checks that the storage holds just the items of the shape, and puts them in the order above.
    void normalize(bool big_endian, bool column_major);
};

// The parsers throw InputError.

[[nodiscard]] bool is_idx(std::string_view bytes) noexcept;
[[nodiscard]] Array parse_idx(FileContents file);

[[nodiscard]] bool is_npy(std::string_view bytes) noexcept;
[[nodiscard]] Array parse_npy(FileContents file);

struct ArchivedArrays {
    Array features;  ///< Or the archive's only array.
    std::optional<Array> targets;
};

[[nodiscard]] ArchivedArrays parse_npz(const FileContents& file, Purpose purpose);

}  // namespace fedling
