#include <fedling/federation/roster.hpp>

#include <algorithm>
#include <memory>

namespace fedling {

std::size_t Roster::place_of(std::string_view name) const noexcept {
    const auto precedes = [&](WorkerId worker) { return members_[worker].name.text() < name; };
    const auto workers = by_name();
    return std::partition_point(workers.begin(), workers.end(), precedes) - workers.begin();
}

std::optional<WorkerId> Roster::find(std::string_view name) const noexcept {
    const std::size_t place = place_of(name);
    if (place < size_ && members_[order_[place]].name.text() == name) return order_[place];
    return std::nullopt;
}

std::optional<WorkerId> Roster::enter(std::string_view name) noexcept {
    if (const auto known = find(name)) return known;
    if (size_ == capacity()) return std::nullopt;
    const std::size_t place = place_of(name);
    const WorkerId worker = size_ == numbers_used_ ? numbers_used_++ : order_[size_];
    std::construct_at(&members_[worker], Member{.name = name});
    std::copy_backward(order_.data() + place, order_.data() + size_, order_.data() + size_ + 1);
    order_[place] = worker;
    ++size_;
    return worker;
}

void Roster::remove(WorkerId worker) noexcept {
    WorkerId* const place = order_.data() + place_of(members_[worker].name.text());
    std::copy(place + 1, order_.data() + size_, place);
    order_[--size_] = worker;
}

}  // namespace fedling
