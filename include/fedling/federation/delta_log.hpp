#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <fedling/federation/carver.hpp>

namespace fedling {

/// A leader's latest deltas, end to end, for workers that are behind. It keeps only as many as
/// take fewer bytes than the model itself would.
class DeltaLog {
public:
    DeltaLog(Carver& memory, std::size_t model_bytes) noexcept;

    /// Starts a delta from the model with the id `base`.
    void begin(std::uint64_t base) noexcept;
    void append(Bytes run) noexcept;
    void clear() noexcept { count_ = used_ = 0; }
    /// All the deltas from the model `base` on, if it has them.
    [[nodiscard]] std::optional<Bytes> since(std::uint64_t base) const noexcept;

    void save(ByteWriter& writer) const noexcept;
    /// For an empty log. Fails `reader` if the deltas do not fit.
    void restore(ByteReader& reader) noexcept;

private:
    struct Entry {
        std::uint64_t base;
        std::size_t bytes;
    };

    void drop_oldest() noexcept;

    std::span<Entry> entries_;
    MutableBytes bytes_;
    std::size_t count_ = 0;
    std::size_t used_ = 0;
};

}  // namespace fedling
