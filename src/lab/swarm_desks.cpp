#include "lab/swarm_desks.hpp"

#include <algorithm>
#include <deque>
#include <string>

#include "support/json.hpp"

namespace fedling::swarm {
namespace {

using Kind = LineMessage::Kind;

/// Firmware under QEMU, whose radio, LEDs and buttons are on its serial line.
class EmulatedBoard final : public Device {
public:
    explicit EmulatedBoard(Line& line) : line_(line) {
        line.on_message = [this](const LineMessage& message) { take(message); };
    }

    [[nodiscard]] Face face(Instant /*now*/) const override { return face_; }

    void receive(const Packet& packet, Instant /*now*/) override {
        line_.send({.kind = Kind::radio, .packet = packet});
    }

    std::optional<Packet> transmit(Instant /*now*/) override {
        if (outgoing_.empty()) return std::nullopt;
        const Packet packet = outgoing_.front();
        outgoing_.pop_front();
        return packet;
    }

private:
    static constexpr std::size_t max_outgoing = 64;

    void sense(Contacts contacts, Instant /*now*/) override {
        line_.send({.kind = Kind::contacts, .contacts = contacts});
    }

    void restart(Instant /*now*/) override { line_.send({.kind = Kind::restart}); }

    void take(const LineMessage& message) {
        if (message.kind == Kind::radio && outgoing_.size() < max_outgoing) {
            outgoing_.push_back(message.packet);
        } else if (message.kind == Kind::face) {
            face_ = {message.screen, message.group, message.role};
            if (is_grounded()) sense(pin_1, 0);  // It may have restarted, and forgotten.
        }
    }

    Line& line_;
    Face face_;
    std::deque<Packet> outgoing_;
};

Contacts contacts_named(const JsonValue& name) {
    const std::map<std::string, Contacts> known{
        {"A", button_a}, {"B", button_b}, {"AB", both_buttons}, {"logo", logo}};
    const auto found = known.find(name.text());
    if (found == known.end()) name.expected("A, B, AB or logo");
    return found->second;
}

void act_on(Device& device, const JsonValue& action, Instant now) {
    action.allow_only({"device", "on", "grounded", "press"});
    if (const auto is_on = action.find("on")) device.power(is_on->flag(), now);
    if (const auto is_grounded = action.find("grounded")) {
        device.ground_pin_1(is_grounded->flag(), now);
    }
    if (const auto name = action.find("press")) device.press(contacts_named(*name), now);
}

}  // namespace

Desks::Desks(std::uint8_t groups, std::uint8_t lesson, float loss, std::uint64_t seed)
    : groups_(groups), runs_(derive_seed(seed, "runs")), room_({.loss = loss}, seed) {
    hand_out(lesson);
}

void Desks::hand_out(std::uint8_t lesson) {
    std::erase_if(places_, [this](const auto& entry) {
        if (entry.second.is_simulated) room_.remove(*entry.second.device);
        return entry.second.is_simulated;
    });
    for (std::uint8_t group = 0; group < groups_; ++group) {
        auto devices = room_.add_group(group, lesson, static_cast<std::uint16_t>(runs_.next()));
        // Z goes last, as in the picture of the network.
        const auto z = devices.begin() + index_of(Role::z);
        std::rotate(z, z + 1, devices.end());
        for (Device* device : devices) places_[next_number_++] = {device, true, group};
    }
}

void Desks::add_board(Line& line) {
    const std::uint64_t number = next_number_++;
    places_[number] = {&room_.emplace<EmulatedBoard>(line)};
    line.on_end = [this, number] { room_.remove(*places_.extract(number).mapped().device); };
}

void Desks::act(std::string_view json) {
    const JsonValue action = JsonValue::parse(json, "the action");
    if (const auto number = action.find("device")) {
        const auto place = places_.find(number->whole_number(UINT32_MAX));
        if (place == places_.end()) number->expected("the id of a device in the room");
        act_on(*place->second.device, action, room_.now());
        return;
    }
    action.allow_only({"lesson", "loss"});
    if (const auto lesson = action.find("lesson")) {
        const std::uint64_t chosen = lesson->whole_number(lesson_count);
        if (chosen == 0) lesson->expected("at least 1");
        hand_out(static_cast<std::uint8_t>(chosen));
    }
    if (const auto loss = action.find("loss")) {
        if (loss->number() < 0 || loss->number() > 1) loss->expected("from 0 to 1");
        room_.faults.loss = loss->float_number();
    }
}

Record Desks::describe() {
    std::vector<Record> devices;
    for (auto& [number, place] : places_) {
        const Device& device = *place.device;
        const Device::Face face = device.face(room_.now());
        if (!device.is_grounded()) place.desk = face.group;
        devices.push_back({{"id", number},
                           {"desk", place.desk},
                           {"group", face.group},
                           {"role", std::string(1, letter_of(face.role))},
                           {"screen", device.is_on() ? face.screen : 0},
                           {"on", device.is_on()},
                           {"grounded", device.is_grounded()}});
    }
    return {{"groups", room_.monitor().describe(room_.now())},
            {"devices", devices},
            {"loss", room_.faults.loss},
            {"can_choose_lesson", groups_ > 0}};
}

}  // namespace fedling::swarm
