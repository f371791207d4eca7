#include "runtime/keyring.hpp"

#include <system_error>

#include <sodium/core.h>
#include <sodium/randombytes.h>

#include <fedling/support/error.hpp>

namespace fedling {

void start_sodium() {
    if (sodium_init() < 0) throw RunError({.cause = "libsodium could not start"});
}

Keyring::Keyring(std::optional<Key> key, Role role) : key_(std::move(key)) {
    start_sodium();
    if (!key_) return;
    if (role == Role::leader) {
        key_->require_fleet();
    } else if (key_->is_fleet()) {
        throw InputError({.file = key_->file().string(),
                          .cause = "is a fleet's key, which only the leader should hold",
                          .fix = "make the worker its own: `fedling keygen --fleet FLEET.key "
                                 "--name NAME --out NAME.key`"});
    }
    view_key();
}

bool Keyring::refresh() {
    const std::filesystem::path& file = key_->file();
    std::error_code left_to_load;
    const std::pair current{std::filesystem::last_write_time(file, left_to_load),
                            std::filesystem::file_size(file, left_to_load)};
    if (std::exchange(seen_, current) == current) return false;

    Key loaded = Key::load(file);
    if (loaded.secret() != key_->secret()) {
        throw InputError({.file = file.string(),
                          .cause = "now holds another key",
                          .fix = "restart the leader to use it"});
    }
    if (loaded.revoked() == key_->revoked()) return false;
    key_ = std::move(loaded);
    view_key();
    return true;
}

bool Keyring::fill(MutableBytes output) noexcept {
    randombytes_buf(output.data(), output.size());
    return true;
}

void Keyring::view_key() {
    revoked_.assign(key_->revoked().begin(), key_->revoked().end());
    link_key_ = key_->is_fleet() ? LinkKey::of_fleet(key_->secret(), revoked_)
                                 : LinkKey::of_worker(key_->secret(), key_->name());
}

}  // namespace fedling
