// A node's part in its network. A neuron fires when its sources are at its step, and learns when
// its sinks are one step on. That keeps a group in step with no acknowledgements.

#include <algorithm>

#include <fedling/swarm/node.hpp>

#include "swarm/pictures.hpp"
#include "swarm/timing.hpp"

namespace fedling::swarm {

void Node::think(Instant now) noexcept {
    own_.clash = now < clash_until_;
    own_.ready = false;
    if (plan().has(own_.role) && !own_.clash) {
        skip_what_is_lost(now);
        learn(now);
        answer(now);
    }
    train(now);
    announce_changes(now);
}

bool Node::is_with_us(Role role, Instant now) const noexcept {
    return team_.presence(role, now) == Presence::here && team_[role].shares_run_with(own_);
}

bool Node::are_at(std::span<const Role> roles, int step, Instant now) const noexcept {
    return std::all_of(roles.begin(), roles.end(), [&](Role role) {
        return is_with_us(role, now) && team_[role].step == step;
    });
}

void Node::answer(Instant now) noexcept {
    const std::span<const Role> sources = plan().sources(own_.role);
    if (!are_at(sources, own_.step, now)) return;

    Counts counts{count_, count_};
    if (sources.empty()) {
        if (is_with_us(Role::z, now) && team_[Role::z].training) {
            counts = plan().example(plan().example_at(own_.run, own_.step));
        }
    } else if (is_input(sources.front())) {
        counts = {team_[Role::a].counts[0], team_[Role::b].counts[1]};
    } else {
        counts = team_[sources.front()].counts;
        for (const Role source : sources) {
            if (!team_[source].ready || team_[source].counts != counts) return;
        }
    }
    fire(own_, team_.reports(), counts);
    own_.ready = true;
}

void Node::learn(Instant now) noexcept {
    if (own_.role == Role::z || !are_at(plan().sinks(own_.role), own_.step + 1, now) ||
        !are_at(plan().sources(own_.role), own_.step, now)) {
        return;
    }
    const float before = own_.weights[0];
    learn_from_sinks(own_, team_.reports());
    if (plan().teacher == Teacher::team) show_change(own_.weights[0] - before, now);
}

void Node::train(Instant now) noexcept {
    const Lesson& lesson = plan();
    const bool can_step = own_.training && own_.ready && own_.step < UINT16_MAX &&
                          own_.counts == lesson.example(lesson.example_at(own_.run, own_.step));
    if (!can_step) {
        step_at_ = never;
        return;
    }
    // The answer stays up for a moment, to be seen, unless the radio has taken that long already.
    step_at_ = stepped_at_ + (trains_slowly_ ? slow_pace : quick_pace);
    if (now < step_at_) return;

    step_at_ = never;
    stepped_at_ = now;
    learn_answer(own_, lesson.answer_to(lesson.example_at(own_.run, own_.step)));
    if (has_learnt(own_)) {
        own_.training = false;
        show(pictures::smile, pictures::smile, 4 * glance, now);
    }
}

void Node::mark(bool is_right, Instant now) noexcept {
    if (!own_.ready || own_.step == UINT16_MAX) {
        show(pictures::question, pictures::question, glance, now);
        return;
    }
    learn_answer(own_, says_yes(own_) == is_right);
    if (is_right) show(pictures::tick, pictures::tick, glance, now);
    show_change(-own_.nudge, now);  // Of the threshold.
}

/// If several devices restart at once, the copies that bring them back may be too old to go on
/// from. A neuron then keeps the weights that it has, and leaves out the steps between.
void Node::skip_what_is_lost(Instant now) noexcept {
    std::uint16_t furthest = own_.step;
    for (const Role role : plan().roles()) {
        if (is_with_us(role, now)) furthest = std::max(furthest, team_[role].step);
    }
    const std::span<const Role> sources = plan().sources(own_.role);
    const bool is_lost =
        furthest > own_.step + 1 || std::any_of(sources.begin(), sources.end(), [&](Role role) {
            return is_with_us(role, now) && team_[role].step > own_.step;
        });
    skip_at_ = is_lost ? std::min(skip_at_, now + patience) : never;
    if (now < skip_at_) return;
    own_.step = furthest;
    own_.nudge = 0;
    skip_at_ = never;
}

}  // namespace fedling::swarm
