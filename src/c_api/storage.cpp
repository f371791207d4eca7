// A slot holds a block with the `Seal`, which is written last, and then the `Contents`, the layers,
// the parameters, the schema and the roster. docs/firmware.md gives the bytes.

#include "c_api/storage.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <fedling/spec/digest.hpp>

#include "c_api/model.hpp"

namespace fedling::c_api {
namespace {

constexpr std::size_t block_bytes = FEDLING_STORAGE_BLOCK_BYTES;
constexpr std::uint32_t storage_magic = 0x4C444546;  // "FEDL"
constexpr std::uint32_t storage_version = 1;

/// Every version keeps this form, so that a newer one can be told from a damaged one.
struct Seal {
    std::uint32_t magic = storage_magic;
    std::uint32_t version = storage_version;
    std::uint32_t sequence = 0;
    std::uint32_t body_bytes = 0;
    std::uint64_t digest = 0;
};

struct Contents {
    std::uint64_t run;
    std::uint32_t round;
    std::array<std::uint32_t, 3> input;
    std::uint32_t layers;
    std::uint32_t parameters;
    std::uint32_t schema_bytes;
    std::uint32_t roster_bytes;
};

static_assert(sizeof(Seal) == 24 && sizeof(Contents) == 40, "neither may have padding");
static_assert(sizeof(fedling_layer) == 32,
              "slots hold layers as they are, so this is a new version");

Bytes body_of(const std::uint8_t* slot, const Seal& seal) noexcept {
    return std::as_bytes(std::span(slot + block_bytes, seal.body_bytes));
}

std::uint64_t digest_of(const std::uint8_t* slot, const Seal& seal) noexcept {
    return digest(body_of(slot, seal), std::uint64_t{seal.version} << 32 | seal.sequence);
}

struct Newest {
    std::size_t slot;
    Seal seal;
};

std::optional<Newest> find_newest(const fedling_storage& storage) noexcept {
    std::optional<Newest> newest;
    for (std::size_t slot = 0; slot < 2; ++slot) {
        Seal seal;
        std::memcpy(&seal, storage.slots[slot], sizeof seal);
        if (seal.magic == storage_magic && seal.body_bytes <= storage.slot_bytes - block_bytes &&
            (!newest || seal.sequence > newest->seal.sequence) &&
            seal.digest == digest_of(storage.slots[slot], seal)) {
            newest = Newest{slot, seal};
        }
    }
    return newest;
}

/// Writes runs of bytes as whole blocks, and reads each back.
class BlockWriter {
public:
    BlockWriter(const fedling_storage& storage, const std::uint8_t* address) noexcept
        : storage_(storage), address_(address) {}

    void write(Bytes bytes) noexcept {
        for (const std::byte byte : bytes) {
            block_[filled_++] = static_cast<std::uint8_t>(byte);
            if (filled_ == block_bytes) flush();
        }
    }

    /// Returns whether everything was written.
    bool flush() noexcept {
        if (filled_ == 0) return ok_;
        ok_ = ok_ && storage_.write(storage_.context, address_, block_.data()) &&
              std::equal(block_.begin(), block_.end(), address_);
        address_ += block_bytes;
        block_ = {};
        filled_ = 0;
        return ok_;
    }

private:
    const fedling_storage& storage_;
    const std::uint8_t* address_;
    alignas(std::uint64_t) std::array<std::uint8_t, block_bytes> block_{};
    std::size_t filled_ = 0;
    bool ok_ = true;
};

}  // namespace

bool is_sound(const fedling_storage& storage) noexcept {
    const auto is_slot = [](const std::uint8_t* slot) {
        return slot != nullptr && reinterpret_cast<std::uintptr_t>(slot) % block_bytes == 0;
    };
    return is_slot(storage.slots[0]) && is_slot(storage.slots[1]) &&
           storage.slots[0] != storage.slots[1] && storage.slot_bytes >= block_bytes;
}

fedling_status load(const fedling_storage& storage, Snapshot& snapshot) noexcept {
    const auto newest = find_newest(storage);
    if (!newest) return FEDLING_NO_MODEL;
    if (newest->seal.version > storage_version) return FEDLING_NEWER_FORMAT;
    ByteReader reader(body_of(storage.slots[newest->slot], newest->seal));
    if (reader.rest().size() < sizeof(Contents)) return FEDLING_NO_MODEL;
    Contents contents;
    std::memcpy(&contents, reader.read_bytes(sizeof contents).data(), sizeof contents);

    const Bytes layers = reader.read_bytes(contents.layers * sizeof(fedling_layer));
    const Bytes parameters = reader.read_bytes(contents.parameters * sizeof(float));
    const Bytes schema = reader.read_bytes(contents.schema_bytes);
    snapshot = {.model = {{contents.input[0], contents.input[1], contents.input[2]},
                          reinterpret_cast<const fedling_layer*>(layers.data()),
                          static_cast<std::uint32_t>(layers.size() / sizeof(fedling_layer)),
                          reinterpret_cast<const float*>(parameters.data()),
                          reinterpret_cast<const std::uint8_t*>(schema.data()),
                          contents.schema_bytes},
                .round = contents.round,
                .run = contents.run,
                .roster = reader.read_bytes(contents.roster_bytes)};
    fedling_sizes sizes;
    const bool whole = reader.ok() && fedling_measure(&snapshot.model, &sizes) == FEDLING_OK &&
                       sizes.parameters == contents.parameters;
    return whole ? FEDLING_OK : FEDLING_NO_MODEL;
}

fedling_status save(const fedling_storage& storage, const Snapshot& snapshot) noexcept {
    const fedling_model& model = snapshot.model;
    const Contents contents{snapshot.run,
                            snapshot.round,
                            {model.input[0], model.input[1], model.input[2]},
                            model.layer_count,
                            measure(architecture_of(model))->parameters,
                            model.schema_bytes,
                            static_cast<std::uint32_t>(snapshot.roster.size())};
    const std::array<Bytes, 5> parts{
        std::as_bytes(std::span(&contents, 1)),
        std::as_bytes(std::span(model.layers, model.layer_count)),
        std::as_bytes(std::span(model.parameters, contents.parameters)), schema_bytes_of(model),
        snapshot.roster};

    const auto newest = find_newest(storage);
    if (newest && newest->seal.version > storage_version) return FEDLING_NEWER_FORMAT;
    const std::uint8_t* const slot = storage.slots[newest ? 1 - newest->slot : 0];
    Seal seal{.sequence = newest ? newest->seal.sequence + 1 : 0};
    for (const Bytes part : parts) seal.body_bytes += static_cast<std::uint32_t>(part.size());
    const std::size_t size = (seal.body_bytes + 2 * block_bytes - 1) / block_bytes * block_bytes;
    if (size > storage.slot_bytes || !storage.erase(storage.context, slot, size)) {
        return FEDLING_STORAGE_FAILED;
    }

    BlockWriter body(storage, slot + block_bytes);
    for (const Bytes part : parts) body.write(part);
    if (!body.flush()) return FEDLING_STORAGE_FAILED;
    seal.digest = digest_of(slot, seal);
    BlockWriter head(storage, slot);
    head.write(std::as_bytes(std::span(&seal, 1)));
    return head.flush() ? FEDLING_OK : FEDLING_STORAGE_FAILED;
}

}  // namespace fedling::c_api

fedling_status fedling_stored_model(const fedling_storage* storage, fedling_model* model,
                                    uint32_t* round) {
    using namespace fedling::c_api;
    if (storage == nullptr || !is_sound(*storage) || model == nullptr) return FEDLING_BAD_ARGUMENT;
    Snapshot snapshot;
    if (const fedling_status status = load(*storage, snapshot)) return status;
    *model = snapshot.model;
    if (round != nullptr) *round = snapshot.round;
    return FEDLING_OK;
}
