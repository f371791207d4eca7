#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <fedling/link/key.hpp>

namespace fedling {

/// A fleet's key, which its leader holds, or a worker's, which is derived from that and a name.
/// Its secret is wiped when it is destroyed. Every function reports faults as an `Error`.
class Key {
public:
    /// The largest key file.
    static constexpr std::size_t max_file_bytes = 8U << 20;

    [[nodiscard]] static Key new_fleet();
    /// Refuses a file that other users can read or change.
    [[nodiscard]] static Key load(const std::filesystem::path& file);
    /// Reads the text of a key file. `source` names it in errors.
    [[nodiscard]] static Key parse(std::string_view text, const std::string& source);

    /// Records in a fleet's key file that `name` is no longer let in. A running leader notices
    /// within a second. Returns false if the name was revoked already.
    static bool revoke(const std::filesystem::path& fleet_file, const std::string& name);

    Key(const Key&) = default;
    Key(Key&&) = default;
    Key& operator=(const Key&) = default;
    Key& operator=(Key&&) = default;
    ~Key() { wipe(secret_); }

    /// Derives a worker's key from a fleet's.
    [[nodiscard]] Key for_worker(const std::string& name) const;
    /// Writes a new file that only its owner can read. It never replaces one.
    void save(const std::filesystem::path& file) const;

    [[nodiscard]] bool is_fleet() const noexcept { return name_.empty(); }
    /// Throws unless it is a fleet's.
    void require_fleet() const;
    /// The worker's name; empty for a fleet.
    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    [[nodiscard]] const std::vector<std::string>& revoked() const noexcept { return revoked_; }
    [[nodiscard]] bool revokes(std::string_view name) const;
    [[nodiscard]] const Secret& secret() const noexcept { return secret_; }
    /// The file that it was loaded from, if any.
    [[nodiscard]] const std::filesystem::path& file() const noexcept { return file_; }

private:
    Key();

    Secret secret_{};
    std::string name_;
    std::vector<std::string> revoked_;
    std::filesystem::path file_;
};

}  // namespace fedling
