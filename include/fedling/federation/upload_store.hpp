#pragma once

#include <cstddef>
#include <cstdint>

#include <fedling/spec/bytes.hpp>

namespace fedling {

/// Where a leader keeps what workers send it, until that is whole and its turn has come: each
/// worker's summary before round 1, and then the updates.
class UploadStore {
public:
    using Key = std::uint32_t;

    /// Sets aside room, or returns false. An update then waits, and is asked about again when
    /// others have been released. `urgent` says that waiting has not helped or is not possible.
    /// With `Strategy::Order::by_name`, all of a round's updates may need room at once.
    [[nodiscard]] virtual bool reserve(Key key, std::size_t bytes, bool urgent) noexcept = 0;
    virtual void write(Key key, std::size_t offset, Bytes piece) noexcept = 0;
    /// All that was reserved, if it lies in memory. `write` may then be given a piece that is
    /// already in its place there.
    [[nodiscard]] virtual MutableBytes memory_of(Key /*key*/) noexcept { return {}; }
    /// The first `bytes`, aligned for a float, and valid until the next call of any function here.
    /// A store that fails returns none, and its owner must then end the run.
    [[nodiscard]] virtual Bytes load(Key key, std::size_t bytes) noexcept = 0;
    virtual void release(Key key) noexcept = 0;

protected:
    ~UploadStore() = default;
};

}  // namespace fedling
