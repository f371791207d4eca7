#include "c_api/rig.hpp"

#include <algorithm>
#include <utility>

#include <gtest/gtest.h>

#include <fedling/link/key.hpp>

namespace fedling::test {
namespace {

/// Applies `change` to a run of flash, or to as much of it as the power allows.
bool operate(void* context, const std::uint8_t* address, std::size_t size, const auto& change) {
    Flash& flash = *static_cast<Flash*>(context);
    const std::int64_t left = flash.operations_left--;
    const std::size_t done = left > 0 ? size : left == 0 ? size / 2 : 0;
    const std::size_t offset = address - flash.bytes.data();
    for (std::size_t index = 0; index < done; ++index)
        change(flash.bytes.at(offset + index), index);
    return left > 0;
}

template <LossyPath Member::* Outgoing, LossyPath Member::* Incoming>
fedling_port radio_port(Member& owner) {
    const auto send = [](void* context, const std::uint8_t* bytes,
                         std::size_t size) -> std::size_t {
        Member& member = *static_cast<Member*>(context);
        EXPECT_LE(size, member.packet_bytes);
        if (member.random.below(8) == 0) return 0;  // The radio's queue is full.
        (member.*Outgoing).send(std::as_bytes(std::span(bytes, size)), member.now);
        return size;
    };
    const auto receive = [](void* context, std::uint8_t* buffer, std::size_t capacity) {
        Member& member = *static_cast<Member*>(context);
        const auto packet = (member.*Incoming).receive(member.now).value_or(LossyPath::Packet());
        EXPECT_LE(packet.size(), capacity);
        std::ranges::copy(packet, reinterpret_cast<std::byte*>(buffer));
        return packet.size();
    };
    return {.context = &owner,
            .send = send,
            .receive = receive,
            .connection = [](void* context) { return static_cast<Member*>(context)->packet_bytes; },
            .packet_bytes = 244};
}

}  // namespace

std::vector<float> parameters_of(const fedling_model& model) {
    fedling_sizes sizes{};
    EXPECT_EQ(fedling_measure(&model, &sizes), FEDLING_OK);
    return {model.parameters, model.parameters + sizes.parameters};
}

Flash::Flash() {
    storage = {
        .context = this, .slots = {bytes.data(), &bytes[slot_bytes]}, .slot_bytes = slot_bytes};
    storage.erase = [](void* context, const std::uint8_t* slot, std::size_t size) {
        return operate(context, slot, size, [](std::uint8_t& byte, std::size_t) { byte = 0xFF; });
    };
    storage.write = [](void* context, const std::uint8_t* address, const std::uint8_t* block) {
        return operate(context, address, FEDLING_STORAGE_BLOCK_BYTES,
                       [&](std::uint8_t& byte, std::size_t index) { byte &= block[index]; });
    };
}

Node::Node(std::string own_name, const Instant& clock)
    : name(std::move(own_name)), now(clock), random(derive_seed(1, name)) {
    const Secret fleet{std::byte{7}};
    Secret secret = fleet;
    if (!name.empty()) derive_worker_secret(LinkKey::of_fleet(fleet), name, secret);
    key = {.cipher = &fedling_noise, .name = name.empty() ? nullptr : name.c_str()};
    std::memcpy(key.secret, secret.data(), secret.size());

    board = {.context = this, .storage = &flash.storage};
    board.milliseconds = [](void* node) {
        return static_cast<std::uint32_t>(static_cast<Node*>(node)->now);
    };
    board.entropy = [](void* node, std::uint8_t* bytes, std::size_t size) {
        for (std::uint8_t& byte : std::span(bytes, size)) {
            byte = static_cast<std::uint8_t>(static_cast<Node*>(node)->random.below(256));
        }
        return true;
    };
    board.on_event = [](void* node, const fedling_event* event) {
        static_cast<Node*>(node)->events.push_back(*event);
    };
}

std::size_t Node::count(fedling_status problem) const {
    return std::ranges::count(events, problem, &fedling_event::status);
}

Member::Member(const std::string& own_name, const fedling_data& rows, const Instant& clock,
               const PathFaults& faults)
    : Node(own_name, clock),
      data(rows),
      up(faults, derive_seed(2, name)),
      down(faults, derive_seed(3, name)) {}

fedling_port Member::port(bool of_leader) {
    return of_leader ? radio_port<&Member::down, &Member::up>(*this)
                     : radio_port<&Member::up, &Member::down>(*this);
}

fedling_status Member::start(std::size_t memory_bytes) {
    memory = Block(memory_bytes, 0xAA);
    status = FEDLING_BUSY;
    const fedling_worker_config config{
        .key = &key, .data = &data, .port = port(false), .board = board, .split = split};
    return fedling_worker_init(&worker, &config, memory.data(), memory.size());
}

Member& Fleet::add(const fedling_data& rows, const PathFaults& faults) {
    Member& member =
        members.emplace_back("worker-" + std::to_string(members.size()), rows, now, faults);
    EXPECT_EQ(member.start(), FEDLING_OK);
    return member;
}

fedling_status Fleet::start_leader(const fedling_data* own_rows) {
    std::vector<fedling_port> ports;
    ports.reserve(members.size());
    for (Member& member : members) ports.push_back(member.port(true));
    const std::string name = "worker-" + std::to_string(members.size());
    const fedling_leader_config config{&job,         &head.key,
                                       own_rows,     name.c_str(),
                                       ports.data(), static_cast<std::uint32_t>(ports.size()),
                                       head.board};
    head.memory = Block(std::max<std::size_t>(fedling_leader_bytes(&config), 1), 0xAA);
    status = FEDLING_BUSY;
    return fedling_leader_init(&leader, &config, head.memory.data(), head.memory.size());
}

void Fleet::run(const std::function<bool()>& done) {
    for (const Instant limit = now + 3'600'000; now < limit; ++now) {
        if (leader != nullptr) status = fedling_leader_poll(leader);
        bool all_ended = status != FEDLING_BUSY;
        for (Member& member : members) {
            member.status = fedling_worker_poll(member.worker);
            all_ended &= member.status != FEDLING_BUSY;
        }
        if (done() || all_ended) return;
    }
    FAIL() << "an hour has passed";
}

std::vector<float> Fleet::model() const {
    fedling_model whole{};
    EXPECT_EQ(fedling_leader_model(leader, &whole), FEDLING_OK);
    return parameters_of(whole);
}

}  // namespace fedling::test
