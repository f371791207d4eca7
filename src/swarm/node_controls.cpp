// A node's buttons and LEDs.

#include <utility>

#include <fedling/swarm/node.hpp>

#include "swarm/pictures.hpp"
#include "swarm/timing.hpp"

namespace fedling::swarm {
namespace {

Screen picture_of(Role role) noexcept {
    return pictures::letters[index_of(role)];
}

Screen alternate(Screen first, Screen second, Milliseconds elapsed) noexcept {
    return static_cast<std::uint32_t>(elapsed) / std::uint32_t{glance} % 2 == 0 ? first : second;
}

}  // namespace

void Node::sense(Contacts contacts, Instant now) noexcept {
    const Contacts before = std::exchange(contacts_, contacts);
    if (contacts == before) return;
    if ((contacts & ~before & logo) != 0) show_name(now);
    if (((contacts ^ before) & pin_1) != 0) {
        show_name(now);
        has_chosen_lesson_ = false;
        quiet_until_ = now + listening_time;
    }

    pressed_ |= contacts & both_buttons;
    if (pressed_ == 0 || (contacts & both_buttons) != 0) return;
    const Contacts buttons = std::exchange(pressed_, Contacts{0});
    notice_ = {};
    if ((contacts & pin_1) != 0) {
        set_up(buttons, now);
    } else if (is_input(own_.role)) {
        count(buttons);
    } else if (own_.role == Role::z) {
        conduct(buttons, now);
    }
    think(now);
}

void Node::set_up(Contacts buttons, Instant now) noexcept {
    if (buttons == both_buttons) {
        if (own_.role != Role::z) return;
        start_afresh(static_cast<std::uint8_t>(settings_.lesson % lesson_count + 1));
        has_chosen_lesson_ = true;
        is_newcomer_ = false;
        const Screen picture = pictures::lessons[settings_.lesson - 1U];
        show(picture, picture, 2 * glance, now);
        return;
    }
    if (buttons == button_a) {
        settings_.role = static_cast<Role>((index_of(own_.role) + 1) % pictures::letters.size());
    } else {
        settings_.group = static_cast<std::uint8_t>((settings_.group + 1) % group_count);
    }
    begin_run(settings_.lesson, settings_.run);
    team_ = {};
    count_ = 0;
    clash_until_ = INT64_MIN;
    is_newcomer_ = !has_chosen_lesson_;
    show_name(now);
    if (buttons == button_b) std::swap(notice_.pictures[0], notice_.pictures[1]);
}

void Node::count(Contacts buttons) noexcept {
    if (buttons == button_a && count_ > 0) --count_;
    if (buttons == button_b && count_ < plan().top_count) ++count_;
}

void Node::conduct(Contacts buttons, Instant now) noexcept {
    if (plan().teacher == Teacher::nobody) return;
    if (buttons == both_buttons) {
        start_afresh(settings_.lesson);
        const Screen picture = pictures::lessons[settings_.lesson - 1U];
        show(picture, picture, glance, now);
    } else if (plan().teacher == Teacher::team) {
        mark(buttons == button_b, now);
    } else {
        // Each button starts training at its own pace, and stops it.
        const bool slowly = buttons == button_a;
        own_.training = !own_.training || slowly != trains_slowly_;
        trains_slowly_ = slowly;
        stepped_at_ = now;
    }
}

void Node::start_afresh(std::uint8_t lesson) noexcept {
    begin_run(lesson, static_cast<std::uint16_t>(settings_.run + 1 + random_.below(UINT16_MAX)));
}

void Node::show(Screen first, Screen second, Milliseconds duration, Instant now) noexcept {
    notice_ = {{first, second}, now, now + duration};
}

void Node::show_name(Instant now) noexcept {
    show(picture_of(settings_.role), pictures::centred(settings_.group), 2 * glance, now);
}

void Node::show_change(float change, Instant now) noexcept {
    const Screen arrow = change > 0 ? pictures::up : pictures::down;
    if (change != 0) show(arrow, arrow, glance, now);
}

Screen Node::screen(Instant now) const noexcept {
    if (now < notice_.until) {
        return alternate(notice_.pictures[0], notice_.pictures[1], now - notice_.since);
    }
    const Screen letter = picture_of(own_.role);
    if ((contacts_ & pin_1) != 0) return alternate(letter, pictures::centred(own_.group), now);
    if (own_.role == Role::monitor) return letter;
    if (own_.clash) return alternate(pictures::cross, letter, now);
    if (!plan().has(own_.role)) return pictures::asleep;
    if (is_input(own_.role)) return pictures::centred(own_.counts[index_of(own_.role)]);
    return own_.role == Role::z ? output_screen(now) : pictures::level(own_.value);
}

Screen Node::output_screen(Instant now) const noexcept {
    for (const Role role : plan().roles()) {
        if (role == Role::z || is_with_us(role, now)) continue;
        return alternate(pictures::question, picture_of(role), now);
    }
    const bool is_yes = says_yes(own_);
    // A perceptron's sum is a small whole number. A network's would mean nothing to anyone.
    const bool shows_sum = is_input(plan().sources(Role::z).front());
    return (shows_sum ? pictures::number(own_.sum) : pictures::digits[is_yes ? 1 : 0]) |
           (is_yes ? pictures::bar : 0);
}

}  // namespace fedling::swarm
