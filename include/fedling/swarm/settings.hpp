#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <fedling/spec/bytes.hpp>
#include <fedling/swarm/lesson.hpp>

namespace fedling::swarm {

/// What a device remembers without power.
struct Settings {
    std::uint8_t group = 0;
    Role role = Role::a;
    /// Z chooses these two, and its group follows.
    std::uint8_t lesson = 1;
    std::uint16_t run = 0;

    [[nodiscard]] constexpr bool is_valid() const noexcept {
        return group < group_count && role <= Role::monitor && lesson >= 1 &&
               lesson <= lesson_count;
    }

    bool operator==(const Settings&) const = default;
};

/// Settings in flash. Two blocks are written in turn, and the one with more `saves` counts, so a
/// power cut at any moment leaves one whole.
struct SavedSettings {
    Settings settings;
    std::uint32_t saves = 0;
};

using SettingsBlock = std::array<std::byte, 32>;

[[nodiscard]] SettingsBlock encode(const SavedSettings& saved) noexcept;

/// Returns nothing for a block that is blank, half written or of a newer version.
[[nodiscard]] std::optional<SavedSettings> decode_settings(Bytes block) noexcept;

}  // namespace fedling::swarm
