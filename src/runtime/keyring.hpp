#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <fedling/link/key.hpp>
#include <fedling/link/settings.hpp>
#include <fedling/runtime/key.hpp>

namespace fedling {

/// Seeds libsodium's generator and picks its fastest code. Any thread may call it, repeatedly.
void start_sodium();

/// A network's key, in the form that sessions use, and the system's random numbers.
class Keyring final : public Entropy {
public:
    /// Throws `InputError` if the key is not of the kind that `role` needs.
    Keyring(std::optional<Key> key, Role role);
    Keyring(const Keyring&) = delete;
    Keyring& operator=(const Keyring&) = delete;

    [[nodiscard]] const LinkKey* link_key() const noexcept { return key_ ? &link_key_ : nullptr; }
    [[nodiscard]] bool revokes(std::string_view name) const { return key_ && key_->revokes(name); }

    /// Whether names may be revoked while it is in use.
    [[nodiscard]] bool follows_file() const {
        return key_ && key_->is_fleet() && !key_->file().empty();
    }
    /// Reads the fleet's file if it has changed, and returns whether the revoked names have.
    /// Throws `InputError`, once for each change, if the file is no longer this fleet's.
    bool refresh();

    bool fill(MutableBytes output) noexcept override;

private:
    void view_key();

    std::optional<Key> key_;
    std::vector<std::string_view> revoked_;
    LinkKey link_key_;
    std::pair<std::filesystem::file_time_type, std::uintmax_t> seen_;
};

}  // namespace fedling
