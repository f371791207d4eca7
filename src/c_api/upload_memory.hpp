#pragma once

#include <fedling/federation/upload_store.hpp>

#include "c_api/memory.hpp"

namespace fedling::c_api {

/// A leader's uploads, each in the first gap of one block that is large enough.
class UploadMemory final : public UploadStore {
public:
    /// Borrows both spans. `entries` has an element for each key, and the first `workers` are of
    /// updates. Those leave `summary_room` at the start free, since a summary cannot wait.
    UploadMemory(std::span<MutableBytes> entries, MutableBytes block, Key workers,
                 std::size_t summary_room) noexcept;

    [[nodiscard]] bool reserve(Key key, std::size_t bytes, bool urgent) noexcept override;
    void write(Key key, std::size_t offset, Bytes piece) noexcept override;
    [[nodiscard]] Bytes load(Key key, std::size_t bytes) noexcept override;
    void release(Key key) noexcept override { entries_[key] = {}; }

    /// What lies past the last entry, and is free until the next `reserve`.
    [[nodiscard]] MutableBytes spare() const noexcept;
    /// Gives up the end of the spare memory for good. Returns none if there is too little.
    [[nodiscard]] MutableBytes split_off(std::size_t bytes) noexcept;
    [[nodiscard]] std::size_t size() const noexcept { return block_.size(); }

private:
    [[nodiscard]] std::size_t start_of(MutableBytes entry) const noexcept {
        return entry.data() - block_.data();
    }

    std::span<MutableBytes> entries_;
    MutableBytes block_;
    Key workers_;
    std::size_t summary_room_;
};

}  // namespace fedling::c_api
