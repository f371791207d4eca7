// Reads a checkpoint, with its digest put right, and the summary and schema documents.

#include <fedling/federation/schema_pool.hpp>
#include <fedling/runtime/checkpoint.hpp>
#include <fedling/spec/digest.hpp>

#include "runtime/schema_bytes.hpp"

namespace fedling {
namespace {

void read_checkpoint(Bytes input) {
    const std::vector<std::byte> file = written_by([&](ByteWriter& writer) {
        writer.write_bytes(input);
        writer.write(digest(input));
    });
    std::optional<Checkpoint> checkpoint;
    try {
        checkpoint = decode_checkpoint(file, "input");
    } catch (const InputError&) {
        return;
    }
    static_cast<void>(decode_schema(*parse_schema(checkpoint->schema)));
    const std::vector<std::byte> again = encode_checkpoint(*checkpoint);
    FEDLING_ASSERT(encode_checkpoint(decode_checkpoint(again, "again")) == again);
}

void pool_summary(Bytes input) {
    const auto summary = parse_summary(input);
    if (!summary) return;
    constexpr std::uint32_t max_classes = 4;
    std::vector<std::byte> memory(SchemaPool::memory_bytes(input.size(), max_classes));
    SchemaPool pool(input, max_classes, memory);
    FEDLING_ASSERT(!mismatch(summary->layout, pool.columns()));
    if (!pool.add(*summary)) static_cast<void>(decode_summary(pool.pooled()));
}

}  // namespace
}  // namespace fedling

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const fedling::Bytes input = std::as_bytes(std::span(data, size));
    fedling::read_checkpoint(input);
    fedling::pool_summary(input);
    return 0;
}
