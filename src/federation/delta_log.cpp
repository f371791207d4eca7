#include <fedling/federation/delta_log.hpp>

#include <algorithm>

namespace fedling {
namespace {

/// This bounds the time that a worker spends on catching up.
constexpr std::size_t most_entries = 256;

}  // namespace

DeltaLog::DeltaLog(Carver& memory, std::size_t model_bytes) noexcept
    // Few deltas are shorter than 32 bytes.
    : entries_(memory.take<Entry>(std::min((model_bytes + 31) / 32, most_entries))),
      bytes_(memory.take<std::byte>(model_bytes)) {}

void DeltaLog::drop_oldest() noexcept {
    const std::size_t dropped = entries_.front().bytes;
    used_ -= dropped;
    --count_;
    std::memmove(bytes_.data(), bytes_.data() + dropped, used_);
    std::memmove(entries_.data(), entries_.data() + 1, count_ * sizeof(Entry));
}

void DeltaLog::begin(std::uint64_t base) noexcept {
    if (count_ == entries_.size()) drop_oldest();
    entries_[count_++] = {base, 0};
}

void DeltaLog::append(Bytes run) noexcept {
    while (count_ > 0 && run.size() > bytes_.size() - used_) drop_oldest();
    if (count_ == 0) return;  // This delta alone is too long.
    std::copy(run.begin(), run.end(), bytes_.data() + used_);
    used_ += run.size();
    entries_[count_ - 1].bytes += run.size();
}

std::optional<Bytes> DeltaLog::since(std::uint64_t base) const noexcept {
    std::size_t bytes = 0;
    for (std::size_t index = count_; index-- > 0;) {
        bytes += entries_[index].bytes;
        if (entries_[index].base == base) return bytes_.subspan(used_ - bytes, bytes);
    }
    return std::nullopt;
}

void DeltaLog::save(ByteWriter& writer) const noexcept {
    writer.write(static_cast<std::uint32_t>(count_));
    std::size_t start = 0;
    for (const Entry& entry : entries_.first(count_)) {
        writer.write(entry.base);
        writer.write(static_cast<std::uint32_t>(entry.bytes));
        writer.write_bytes(bytes_.subspan(start, entry.bytes));
        start += entry.bytes;
    }
}

void DeltaLog::restore(ByteReader& reader) noexcept {
    const auto count = reader.read<std::uint32_t>();
    if (count > entries_.size()) return reader.fail();
    for (std::uint32_t index = 0; index < count; ++index) {
        begin(reader.read<std::uint64_t>());
        append(reader.read_bytes(reader.read<std::uint32_t>()));
    }
    if (count_ != count) reader.fail();
}

}  // namespace fedling
