#include "c_api/board.hpp"

#include <algorithm>
#include <array>

namespace fedling::c_api {

fedling_status Board::check(const fedling_board& board, const fedling_key* key,
                            Role role) noexcept {
    const fedling_storage* const storage = board.storage;
    if (board.milliseconds == nullptr ||
        (storage != nullptr &&
         (!is_sound(*storage) || storage->erase == nullptr || storage->write == nullptr))) {
        return FEDLING_BAD_ARGUMENT;
    }
    if (key == nullptr) return FEDLING_OK;
    // A secret of zeros is a blank that was never filled in.
    const bool is_blank = std::all_of(std::begin(key->secret), std::end(key->secret),
                                      [](std::uint8_t byte) { return byte == 0; });
    if (key->cipher == nullptr || is_blank ||
        (role == Role::worker ? !is_name(key->name) : key->name != nullptr)) {
        return FEDLING_WRONG_KEY;
    }
    std::array<std::uint8_t, 4> probe;
    const bool has_entropy =
        board.entropy != nullptr && board.entropy(board.context, probe.data(), probe.size());
    return has_entropy ? FEDLING_OK : FEDLING_NO_ENTROPY;
}

Board::Board(const fedling_board& board, const fedling_key* key,
             std::span<const std::string_view> revoked) noexcept
    : board_(board) {
    if (key == nullptr) return;
    key_ = key->cipher->fleet_key(reinterpret_cast<const Secret&>(key->secret), revoked);
    if (key->name != nullptr) key_->name = key->name;
}

Instant Board::now() noexcept {
    const std::uint32_t elapsed =
        board_.milliseconds(board_.context) - static_cast<std::uint32_t>(now_);
    return now_ += elapsed;
}

std::uint32_t Board::time_until(Instant deadline) const noexcept {
    // The clock must be read at least once each time that it wraps.
    return static_cast<std::uint32_t>(std::clamp<Milliseconds>(deadline - now_, 0, INT32_MAX));
}

bool Board::fill(MutableBytes output) noexcept {
    return board_.entropy != nullptr &&
           board_.entropy(board_.context, reinterpret_cast<std::uint8_t*>(output.data()),
                          output.size());
}

void Board::report(fedling_event event, const Name& worker) const noexcept {
    if (board_.on_event == nullptr) return;
    // The name may be a peer's, and is likely to be printed.
    std::array<char, limits::worker_name_bytes + 1> name{};
    const std::string_view text = worker.text();
    std::replace_copy_if(
        text.begin(), text.end(), name.begin(),
        [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
    event.worker = name.data();
    board_.on_event(board_.context, &event);
}

void Board::report_problem(fedling_status status, const Name& worker) const noexcept {
    report({.type = FEDLING_EVENT_PROBLEM, .status = status}, worker);
}

bool Board::saves_after(std::uint32_t round, bool is_final) const noexcept {
    return storage() != nullptr && round > 0 &&
           (is_final || board_.save_every == 0 || round % board_.save_every == 0);
}

fedling_status Board::stored_model(fedling_model& model) const noexcept {
    if (storage() == nullptr) return FEDLING_NO_MODEL;
    if (stored_.layers == nullptr) {
        if (const auto status = fedling_stored_model(storage(), &stored_, nullptr)) return status;
    }
    model = stored_;
    return FEDLING_OK;
}

void Board::store(const Snapshot& snapshot) noexcept {
    stored_ = {};
    if (const fedling_status status = save(*storage(), snapshot)) report_problem(status);
}

}  // namespace fedling::c_api
