#include <fedling/swarm/settings.hpp>

#include <fedling/spec/fields.hpp>

#include "swarm/seal.hpp"

namespace fedling::swarm {
namespace {

constexpr std::string_view magic = "SWRM";
constexpr std::uint8_t version = 1;

void saved_fields(auto& saved, auto visit) noexcept {
    auto& settings = saved.settings;
    visit(settings.group, settings.role, settings.lesson, settings.run, saved.saves);
}

}  // namespace

SettingsBlock encode(const SavedSettings& saved) noexcept {
    SettingsBlock block{};
    ByteWriter writer(block);
    writer.write_bytes(bytes_of(magic));
    writer.write(version);
    saved_fields(saved, WriteFields{writer});
    seal(block);
    return block;
}

std::optional<SavedSettings> decode_settings(Bytes block) noexcept {
    ByteReader reader(block);
    if (!is_sealed(block, sizeof(SettingsBlock)) ||
        text_of(reader.read_bytes(magic.size())) != magic ||
        reader.read<std::uint8_t>() != version) {
        return std::nullopt;
    }
    SavedSettings saved;
    saved_fields(saved, ReadFields{reader});
    if (!saved.settings.is_valid()) return std::nullopt;
    return saved;
}

}  // namespace fedling::swarm
