#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <fedling/link/records.hpp>
#include <fedling/link/settings.hpp>
#include <fedling/spec/bytes.hpp>

namespace fedling {

/// The buffers that a network's peers take turns with. An idle peer has none of its own.
class SharedBuffers {
public:
    /// Large enough that system calls cost little, small enough to stay in the cache.
    static constexpr std::size_t chunk_bytes = 256U << 10;

    /// What to read into or fill. Whatever of it is not taken becomes a backlog, so it shrinks
    /// when the backlogs of many stalled peers add up.
    [[nodiscard]] MutableBytes chunk() {
        if (!chunk_) chunk_ = std::make_unique_for_overwrite<std::byte[]>(chunk_bytes);
        return {chunk_.get(), backlog_bytes_ < backlog_budget ? chunk_bytes : small_chunk_bytes};
    }
    /// For a medium whose packets must be read whole.
    [[nodiscard]] MutableBytes whole_chunk() { return {chunk().data(), chunk_bytes}; }

    /// Room for one record. A peer keeps it only while it holds part of one.
    [[nodiscard]] std::vector<std::byte> take_inbox() {
        spare_inbox_.resize(max_record_bytes + link::tag_bytes);
        return std::exchange(spare_inbox_, {});
    }
    void return_inbox(std::vector<std::byte>& inbox) { spare_inbox_ = std::exchange(inbox, {}); }

private:
    friend class Backlog;

    static constexpr std::size_t backlog_budget = 32U << 20;
    static constexpr std::size_t small_chunk_bytes = 4U << 10;

    std::unique_ptr<std::byte[]> chunk_;
    std::vector<std::byte> spare_inbox_;
    std::size_t backlog_bytes_ = 0;
};

/// The part of a chunk that a connection or a handler could not take yet.
class Backlog {
public:
    explicit Backlog(SharedBuffers& buffers) : total_bytes_(buffers.backlog_bytes_) {}
    Backlog(const Backlog&) = delete;
    Backlog& operator=(const Backlog&) = delete;
    ~Backlog() { total_bytes_ -= bytes_.size(); }

    [[nodiscard]] bool empty() const noexcept { return bytes_.empty(); }
    [[nodiscard]] Bytes rest() const noexcept { return Bytes(bytes_).subspan(taken_); }

    /// The backlog must be empty.
    void keep(Bytes bytes) {
        bytes_.assign(bytes.begin(), bytes.end());
        total_bytes_ += bytes.size();
    }

    void consume(std::size_t count) {
        taken_ += count;
        if (taken_ < bytes_.size()) return;
        total_bytes_ -= bytes_.size();
        bytes_ = std::vector<std::byte>();
        taken_ = 0;
    }

private:
    std::size_t& total_bytes_;
    std::vector<std::byte> bytes_;
    std::size_t taken_ = 0;
};

}  // namespace fedling
