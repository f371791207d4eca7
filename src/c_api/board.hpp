#pragma once

#include <optional>

#include <fedling/c_api/port.h>
#include <fedling/federation/name.hpp>
#include <fedling/link/settings.hpp>
#include <fedling/spec/time.hpp>

#include "c_api/storage.hpp"

struct fedling_cipher {  // NOLINT(readability-identifier-naming): C's name for it.
    fedling::LinkKey (*fleet_key)(const fedling::Secret&,
                                  std::span<const std::string_view>) noexcept;
};

namespace fedling::c_api {

/// Whether it can be a worker's name.
[[nodiscard]] inline bool is_name(const char* name) noexcept {
    return name != nullptr && *name != '\0' &&
           std::string_view(name).size() <= limits::worker_name_bytes;
}

/// A board's callbacks and key, in the core's terms.
class Board final : public Entropy {
public:
    /// What is wrong with them for an end of this role, if anything.
    [[nodiscard]] static fedling_status check(const fedling_board& board, const fedling_key* key,
                                              Role role) noexcept;

    /// Borrows `key`, which may be null, and `revoked`.
    Board(const fedling_board& board, const fedling_key* key,
          std::span<const std::string_view> revoked = {}) noexcept;

    /// Reads the clock.
    Instant now() noexcept;
    [[nodiscard]] Instant last_reading() const noexcept { return now_; }
    /// From the last reading.
    [[nodiscard]] std::uint32_t time_until(Instant deadline) const noexcept;
    [[nodiscard]] bool fill(MutableBytes output) noexcept override;
    [[nodiscard]] const LinkKey* key() const noexcept { return key_ ? &*key_ : nullptr; }
    [[nodiscard]] const fedling_storage* storage() const noexcept { return board_.storage; }

    void report(fedling_event event, const Name& worker = {}) const noexcept;
    void report_problem(fedling_status status, const Name& worker = {}) const noexcept;

    /// Whether the model is to be stored after so many rounds. An untrained one never is, since it
    /// would replace the result of the last run.
    [[nodiscard]] bool saves_after(std::uint32_t round, bool is_final) const noexcept;
    /// A failure is reported, and the run goes on.
    void store(const Snapshot& snapshot) noexcept;
    /// `fedling_stored_model`, which checks the whole model, but only once after each save.
    [[nodiscard]] fedling_status stored_model(fedling_model& model) const noexcept;

private:
    fedling_board board_;
    std::optional<LinkKey> key_;
    Instant now_ = 0;
    mutable fedling_model stored_{};  // It has no layers until it has been found.
};

}  // namespace fedling::c_api
