#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <string>
#include <unordered_map>

namespace fedling {

/// Connections that have not opened a stream yet. When it is full, the origin with the most gives
/// up its oldest, so a flood displaces itself and not the workers that arrive from elsewhere.
template <typename Guest>
class WaitingRoom {
public:
    explicit WaitingRoom(std::size_t capacity) : capacity_(capacity) {}

    /// Returns the guest that had to leave, if one did.
    [[nodiscard]] Guest* enter(Guest* guest, const std::string& origin) {
        const auto queue = queues_.try_emplace(origin).first;
        seats_[guest] = {queue, queue->second.insert(queue->second.end(), guest)};
        if (seats_.size() <= capacity_) return nullptr;

        auto longest = queue;
        for (auto other = queues_.begin(); other != queues_.end(); ++other) {
            if (other->second.size() > longest->second.size()) longest = other;
        }
        // If every origin has one, the newcomer's is not the one to punish.
        if (longest->second.front() == guest) ++longest;
        if (longest == queues_.end()) longest = queues_.begin();
        Guest* const oldest = longest->second.front();
        leave(oldest);
        return oldest;
    }

    /// Does nothing for a guest that is not here.
    void leave(Guest* guest) {
        const auto found = seats_.find(guest);
        if (found == seats_.end()) return;
        const Seat seat = found->second;
        seats_.erase(found);
        seat.queue->second.erase(seat.place);
        if (seat.queue->second.empty()) queues_.erase(seat.queue);
    }

private:
    using Queues = std::map<std::string, std::list<Guest*>>;
    struct Seat {
        typename Queues::iterator queue;
        typename std::list<Guest*>::iterator place;
    };

    std::size_t capacity_;
    Queues queues_;
    std::unordered_map<Guest*, Seat> seats_;
};

}  // namespace fedling
