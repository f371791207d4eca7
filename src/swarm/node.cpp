// A node's use of the radio.

#include <fedling/swarm/node.hpp>

#include <algorithm>
#include <bit>

#include <fedling/spec/assert.hpp>

#include "swarm/timing.hpp"

namespace fedling::swarm {
namespace {

/// From half of `gap` to all of it, so that devices whose packets collide do not do so again.
Milliseconds jittered(Milliseconds gap, Random& random) noexcept {
    return gap - random.below(static_cast<std::uint32_t>(gap / 2));
}

/// Whether two reports tell teammates the same.
bool is_same_news(Report before, const Report& after) noexcept {
    before.sequence = after.sequence;
    return before == after;
}

}  // namespace

Node::Node(const Settings& settings, std::uint64_t seed, Instant now) noexcept
    : settings_(settings), random_(seed), quiet_until_(now + listening_time) {
    FEDLING_ASSERT(settings.is_valid());
    own_.device = static_cast<std::uint16_t>(random_.next());
    begin_run(settings.lesson, settings.run);
    show_name(now);
    think(now);
}

void Node::begin_run(std::uint8_t lesson, std::uint16_t run) noexcept {
    if (lesson != settings_.lesson) count_ = 0;
    settings_.lesson = lesson;
    settings_.run = run;
    own_ = {.group = settings_.group,
            .role = settings_.role,
            .device = own_.device,
            .sequence = own_.sequence,
            .lesson = lesson,
            .run = run};
    draw_parameters(own_);
    copies_ = {};
    forgetful_ = 0;
    remind_at_ = skip_at_ = never;
}

/// While it is being set up, a device passes through roles and groups that belong to others.
bool Node::is_on_air() const noexcept {
    return settings_.role != Role::monitor && (contacts_ & pin_1) == 0;
}

void Node::receive(Bytes packet, Instant now) noexcept {
    if (!is_addressed_to(settings_.group, packet) || !is_on_air()) return;
    const std::optional<Report> report = decode(packet);
    if (!report) return;

    if (report->reminder) {
        recall(*report);
    } else if (report->role == own_.role) {
        if (report->device != own_.device) clash_until_ = now + patience;
    } else if (team_.hear(*report, now)) {
        follow(*report, now);
        keep_copy(*report, now);
    }
    think(now);
}

/// A group does what its Z does. But a device that has only just become Z goes on with what the
/// group was doing, so that a broken one can be replaced.
void Node::follow(const Report& report, Instant now) noexcept {
    const bool leads = report.role == Role::z || (own_.role == Role::z && is_newcomer_);
    if (!leads || team_.presence(report.role, now) != Presence::here) return;
    if (!report.shares_run_with(own_)) begin_run(report.lesson, report.run);
    // A teammate that has learnt nothing may be as new to the group as this device is.
    if (report.step > 0) is_newcomer_ = false;
}

/// Weights are kept by the team rather than in flash, which a write at each step would wear out.
void Node::keep_copy(const Report& report, Instant now) noexcept {
    if (!report.shares_run_with(own_)) return;
    Report& copy = copies_[index_of(report.role)];
    if (report.step >= copy.step) {
        copy = report;
    } else {
        forgetful_ |= static_cast<std::uint8_t>(1U << index_of(report.role));
        remind_at_ = std::min(remind_at_, now + jittered(first_repeat_gap, random_));
    }
}

void Node::recall(const Report& reminder) noexcept {
    if (reminder.role != own_.role || !reminder.shares_run_with(own_)) return;
    if (reminder.step <= own_.step) return;
    const Report before = own_;
    own_ = reminder;
    own_.device = before.device;
    own_.sequence = before.sequence;
    own_.reminder = false;
}

/// News goes out at once, and then at growing gaps: nothing is acknowledged.
void Node::announce_changes(Instant now) noexcept {
    if (is_same_news(announced_, own_)) return;
    announced_ = own_;
    send_at_ = std::min(send_at_, now + random_.below(news_delay));
    repeat_gap_ = first_repeat_gap;
}

std::optional<Packet> Node::transmit(Instant now) noexcept {
    if (now < deadline()) return std::nullopt;
    is_newcomer_ = false;
    think(now);

    if (now >= remind_at_) {
        Report reminder = copies_[static_cast<std::size_t>(std::countr_zero(forgetful_))];
        reminder.reminder = true;
        forgetful_ &= static_cast<std::uint8_t>(forgetful_ - 1);
        if (forgetful_ == 0) remind_at_ = never;
        return encode(reminder);
    }
    if (now < send_at_) return std::nullopt;
    repeat_gap_ = std::clamp(repeat_gap_, first_repeat_gap, last_repeat_gap);
    send_at_ = now + jittered(repeat_gap_, random_);
    repeat_gap_ *= 2;
    ++own_.sequence;
    return encode(own_);
}

Instant Node::deadline() const noexcept {
    if (!is_on_air()) return never;
    return std::max(quiet_until_, std::min({send_at_, remind_at_, step_at_}));
}

}  // namespace fedling::swarm
