#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fedling/lab/classroom.hpp>
#include <fedling/nn/initialize.hpp>
#include <fedling/nn/trainer.hpp>
#include <fedling/swarm/line.hpp>

#include "helpers/documented.hpp"
#include "swarm/pictures.hpp"
#include "swarm/seal.hpp"

namespace fedling::swarm {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Not;
using testing::Pointwise;

constexpr RadioFaults bad_radio{.loss = 0.3F, .repeats = 0.1F};
/// Long enough for news to get through a bad radio, and for any notice to leave the LEDs.
constexpr Milliseconds a_while = 2500;

/// The devices of one group, and what children do with them.
class Table {
public:
    Table(Classroom& room, std::uint8_t group, std::uint8_t lesson, std::uint16_t run = 0)
        : room_(&room), devices_(room.add_group(group, lesson, run)) {}

    SimulatedDevice& operator[](Role role) const { return *devices_[index_of(role)]; }
    [[nodiscard]] const Report& report(Role role) const { return (*this)[role].node().report(); }
    [[nodiscard]] Screen screen(Role role) const { return (*this)[role].face(room_->now()).screen; }

    void press(Role role, Contacts contacts, int times = 1) const {
        while (times-- > 0) (*this)[role].press(contacts, room_->now());
    }

    void set_counts(Counts counts) const {
        for (const Role role : {Role::a, Role::b}) {
            press(role, button_a, 3);
            press(role, button_b, counts[index_of(role)]);
        }
    }

    /// In Fedling's flat order.
    [[nodiscard]] std::vector<float> parameters() const {
        if (devices_.size() == 3) {
            return {report(Role::a).weights[0], report(Role::b).weights[0], report(Role::z).bias};
        }
        std::vector<float> flat;
        for (const Role role : {Role::a, Role::b}) {
            for (const float weight : report(role).weights) flat.push_back(weight);
        }
        const auto hidden = {Role::c, Role::d, Role::e, Role::f};
        for (const Role role : hidden) flat.push_back(report(role).bias);
        for (const Role role : hidden) flat.push_back(report(role).weights[0]);
        flat.push_back(report(Role::z).bias);
        return flat;
    }

private:
    Classroom* room_;
    std::vector<SimulatedDevice*> devices_;
};

Screen answer_picture(int digit, bool is_yes) {
    return pictures::digits[digit] | (is_yes ? pictures::bar : 0);
}

/// The two pictures that a device takes turns to show.
std::vector<Screen> pictures_on(const Device& device, Classroom& room) {
    const Screen first = device.face(room.now()).screen;
    room.run_for(700);
    return {first, device.face(room.now()).screen};
}

auto shows(Screen first, Screen second) {
    return testing::UnorderedElementsAre(first, second);
}

Screen letter(Role role) {
    return pictures::letters[index_of(role)];
}

void set_up(Device& device, Contacts buttons, int times, const Classroom& room) {
    device.ground_pin_1(true, room.now());
    while (times-- > 0) device.press(buttons, room.now());
    device.ground_pin_1(false, room.now());
}

std::string seen_by_monitor(const Classroom& room) {
    return Record::Value(room.monitor().describe(room.now())).json();
}

/// Lesson 3's network, trained by the engine for some whole epochs.
std::vector<float> trained_in_one_process(std::uint16_t seed, std::uint32_t epochs) {
    const Architecture network = lesson(3).architecture();
    const Plan plan = *plan_training(network, {.loss = Loss::binary_cross_entropy,
                                               .learning_rate = lesson(3).learning_rate,
                                               .batch_size = 1});
    std::vector<float> parameters(plan.parameters);
    initialize_parameters(network, seed, parameters);
    std::vector<float> arena(plan.arena_bytes / sizeof(float) + 1);
    Trainer trainer(plan, parameters, std::as_writable_bytes(std::span(arena)));

    const std::vector<float> inputs{0, 0, 0, 1, 1, 0, 1, 1};
    const std::vector<float> answers{0, 1, 1, 0};
    const ArraySource examples(4, inputs, answers);
    for (std::uint32_t epoch = 0; epoch < epochs; ++epoch) {
        trainer.begin_epoch(examples, derive_seed(seed, epoch));
        EXPECT_EQ(trainer.advance(), Trainer::State::finished);
    }
    return parameters;
}

/// The engine's SIMD kernels round differently.
constexpr float rounding = 1e-4F;

/// Runs until Z stops training, or to the end of the hundredth epoch.
void finish_training(Classroom& room, const std::vector<Table>& tables) {
    const auto is_training = [](const Table& table) { return table.report(Role::z).training; };
    for (const Instant limit = room.now() + 600'000;
         room.now() < limit && std::any_of(tables.begin(), tables.end(), is_training);) {
        room.run_for(50);
        for (const Table& table : tables) {
            if (is_training(table) && table.report(Role::z).step == 400) {
                table.press(Role::z, button_b);
            }
        }
    }
    room.run_for(2 * a_while);
}

/// Tries the four inputs with the buttons. Returns how many tables got them all right.
int count_knowing_xor(Classroom& room, const std::vector<Table>& tables) {
    std::vector<int> right(tables.size());
    for (const Counts counts : {Counts{0, 0}, Counts{0, 1}, Counts{1, 0}, Counts{1, 1}}) {
        for (const Table& table : tables) table.set_counts(counts);
        room.run_for(a_while);
        const int answer = counts[0] ^ counts[1];
        for (std::size_t index = 0; index < tables.size(); ++index) {
            right[index] += tables[index].screen(Role::z) == answer_picture(answer, answer == 1);
        }
    }
    return static_cast<int>(std::count(right.begin(), right.end(), 4));
}

TEST(SwarmPacket, HasTheDocumentedBytesAndSurvivesNoDamage) {
    const Report report{.group = 7,
                        .role = Role::z,
                        .device = 0xBEEF,
                        .sequence = 5,
                        .lesson = 2,
                        .run = 0x1234,
                        .step = 9,
                        .ready = true,
                        .counts = {3, 2},
                        .sum = 7,
                        .value = 1,
                        .bias = -6,
                        .taught = {1, 0},
                        .nudge = -1,
                        .streak = 3};
    const Packet packet = encode(report);
    EXPECT_EQ(text_of(packet), test::documented_bytes("swarm.md", "packet"));
    EXPECT_EQ(decode(packet), report);

    EXPECT_FALSE(decode(Bytes(packet).first(31)));
    for (std::size_t bit = 0; bit < 8 * packet.size(); ++bit) {
        Packet damaged = packet;
        damaged[bit / 8] ^= std::byte{1} << (bit % 8);
        EXPECT_FALSE(decode(damaged)) << bit;
    }
    // Version 2, group 10, the monitor, lessons 0 and 4, a count of 3 in lesson 3, and infinity.
    const std::vector<std::pair<int, int>> changes{{0, 0xF2}, {1, 0xA2}, {1, 0x77}, {2, 0x03},
                                                   {2, 0x43}, {2, 0x33}, {15, 0x7F}};
    for (const auto& change : changes) {
        Packet odd = packet;
        odd[change.first] = static_cast<std::byte>(change.second);
        seal(odd);
        EXPECT_FALSE(decode(odd)) << change.first << ' ' << change.second;
    }
}

TEST(SwarmSettings, OpenFromVersion1AndNoOther) {
    SettingsBlock block{};
    std::ifstream(FEDLING_SOURCE_DIR "/tests/swarm/fixtures/settings-v1.bin", std::ios::binary)
        .read(reinterpret_cast<char*>(block.data()), sizeof block);
    const std::optional<SavedSettings> saved = decode_settings(block);
    ASSERT_TRUE(saved);
    EXPECT_EQ(saved->settings, (Settings{7, Role::z, 3, 0x1234}));
    EXPECT_EQ(saved->saves, 9);
    EXPECT_EQ(encode(*saved), block);

    SettingsBlock half_written = block;
    std::fill(half_written.begin() + 16, half_written.end(), std::byte{0xFF});
    EXPECT_FALSE(decode_settings(half_written));
    block[4] = std::byte{2};
    seal(block);
    EXPECT_FALSE(decode_settings(block));
}

TEST(SwarmLine, CarriesEachDevicesLatestPacketInTurn) {
    Forwarder forwarder;
    for (std::uint16_t step = 1; step <= 3; ++step) {
        for (std::uint8_t group = 0; group < group_count; ++group) {
            forwarder.hear(encode(Report{.group = group, .role = Role::f, .step = step}));
        }
    }
    forwarder.hear(encode(Report{.role = Role::f, .reminder = true}));

    LineReader reader;
    Bytes noise = bytes_of(std::string_view("boot\0\xF5\x03\x01\x02\0", 10));
    EXPECT_FALSE(reader.read(noise));
    std::vector<int> groups;
    while (!forwarder.frame().rest().empty()) {
        Bytes byte = forwarder.frame().rest().first(1);
        if (const std::optional<LineMessage> message = reader.read(byte)) {
            EXPECT_EQ(decode(message->packet)->step, 3);
            groups.push_back(decode(message->packet)->group);
        }
        forwarder.frame().consume(1);
    }
    EXPECT_THAT(groups, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
}

TEST(SwarmNode, TakesBothButtonsAsOnePressInAnyOrder) {
    Node node({.role = Role::z}, 1, 0);
    for (const int contacts : {0, 1, 3, 2, 0})
        node.sense(static_cast<Contacts>(contacts | pin_1), 0);
    EXPECT_EQ(node.settings().lesson, 2);
    EXPECT_EQ(node.settings().role, Role::z);
    EXPECT_EQ(node.settings().group, 0);
}

TEST(SwarmNode, IsSetUpSilentlyWithPin1GroundedAndRemembersIt) {
    Classroom room;
    SimulatedDevice& device = room.add({});
    device.ground_pin_1(true, room.now());
    std::string roles;
    for (int press = 0; press < 10; ++press) {
        device.press(button_a, room.now());
        roles += letter_of(device.node().settings().role);
        EXPECT_EQ(device.face(room.now()).screen, letter(device.node().settings().role));
        room.run_for(600);
    }
    EXPECT_EQ(roles, "BZCDEFMABZ");
    for (int press = 1; press <= 14; ++press) {
        device.press(button_b, room.now());
        EXPECT_EQ(device.face(room.now()).screen, pictures::centred(press % 10));
    }
    EXPECT_EQ(room.packets_sent(), 0);

    device.ground_pin_1(false, room.now());
    device.power(true, room.now());
    room.run_for(a_while);
    device.press(button_a, room.now());
    device.press(logo, room.now());
    EXPECT_THAT(pictures_on(device, room), ElementsAre(letter(Role::z), pictures::centred(4)));
    EXPECT_EQ(room.monitor().team(4).presence(Role::z, room.now()), Presence::here);
}

TEST(SwarmLesson1, TenGroupsOnALossyChannelSeeOnlyTheirOwnValues) {
    Classroom room(bad_radio, 1);
    std::vector<Table> tables;
    tables.reserve(group_count);
    for (std::uint8_t group = 0; group < group_count; ++group) tables.emplace_back(room, group, 1);

    // Each group goes through all 16 inputs, and no two ever have the same.
    const auto counts_of = [](std::size_t group, std::size_t round) {
        return lesson(1).example(static_cast<std::uint32_t>((group + round) % 16));
    };
    room.run_for(a_while);
    for (std::size_t round = 0; round < 16; ++round) {
        std::vector<Counts> before;
        for (std::size_t group = 0; group < group_count; ++group) {
            before.push_back(tables[group].report(Role::z).counts);
            tables[group].set_counts(counts_of(group, round));
        }
        int strays = 0;
        for (Milliseconds time = 0; time < a_while; ++time) {
            room.run_for(1);
            for (std::size_t group = 0; group < group_count; ++group) {
                const Counts seen = tables[group].report(Role::z).counts;
                const Counts own = counts_of(group, round);
                strays += seen[0] != own[0] && seen[0] != before[group][0];
                strays += seen[1] != own[1] && seen[1] != before[group][1];
            }
        }
        EXPECT_EQ(strays, 0) << "round " << round;
        for (std::uint8_t group = 0; group < group_count; ++group) {
            const Counts counts = counts_of(group, round);
            const int sum = counts[0] + 2 * counts[1];
            EXPECT_EQ(tables[group].screen(Role::z), answer_picture(sum, sum > 6));
            EXPECT_EQ(tables[group].screen(Role::b), pictures::centred(counts[1]));
            EXPECT_EQ(room.monitor().team(group)[Role::z].sum, sum);
        }
    }
}

TEST(SwarmLesson1, ALatePacketDoesNotBringBackAnOldCount) {
    Node z({.role = Role::z}, 1, 0);
    z.receive(encode(Report{.role = Role::b}), 0);
    const auto a_says = [&](std::uint16_t device, std::uint8_t sequence, std::uint8_t count) {
        z.receive(encode(Report{.device = device, .sequence = sequence, .counts = {count, 0}}), 0);
        return z.report().counts[0];
    };
    EXPECT_EQ(a_says(7, 255, 1), 1);
    EXPECT_EQ(a_says(7, 0, 2), 2);
    EXPECT_EQ(a_says(7, 255, 1), 2);
    EXPECT_EQ(a_says(8, 0, 3), 3) << "a restart counts from anywhere";
}

TEST(SwarmLesson1, ShowsAMissingDeviceAndAClashAndRecoversFromBoth) {
    Classroom room(bad_radio, 2);
    const Table table(room, 3, 1);
    table.set_counts({1, 3});
    table[Role::a].power(false, room.now());
    room.run_for(2 * a_while);
    EXPECT_THAT(pictures_on(table[Role::z], room), shows(pictures::question, letter(Role::a)));
    EXPECT_THAT(seen_by_monitor(room), HasSubstr(R"({"role": "A", "presence": "missing"})"));

    SimulatedDevice& twin = room.add({.group = 3, .role = Role::b});
    room.run_for(a_while);
    EXPECT_THAT(pictures_on(twin, room), shows(pictures::cross, letter(Role::b)));
    EXPECT_THAT(pictures_on(table[Role::b], room), shows(pictures::cross, letter(Role::b)));
    EXPECT_THAT(seen_by_monitor(room), HasSubstr(R"({"role": "B", "presence": "clash"})"));

    set_up(twin, button_a, 7, room);
    twin.press(button_b, room.now());
    room.run_for(3 * a_while);
    EXPECT_EQ(table.screen(Role::b), pictures::centred(3));
    EXPECT_EQ(table.screen(Role::z), answer_picture(7, true));
    EXPECT_THAT(seen_by_monitor(room), Not(testing::ContainsRegex("clash|missing")));
}

TEST(SwarmLesson2, ChangesWeightsWhereTheyAreHeldAndForTheCountsThatWereMarked) {
    Classroom room(bad_radio, 3);
    const Table table(room, 0, 1);
    set_up(table[Role::z], both_buttons, 1, room);
    room.run_for(a_while);
    table.set_counts({3, 1});
    room.run_for(a_while);
    table.press(Role::z, button_b);
    room.run_for(a_while);
    EXPECT_THAT(table.parameters(), ElementsAre(1, 2, -6)) << "a right answer changes nothing";

    table.press(Role::z, button_a, 2);  // The second finds no answer to mark.
    table.set_counts({0, 2});
    room.run_for(a_while);
    EXPECT_THAT(table.parameters(), ElementsAre(4, 3, -5));
    EXPECT_EQ(table.screen(Role::z), answer_picture(6, true));

    table.press(Role::z, both_buttons);
    room.run_for(a_while);
    EXPECT_THAT(table.parameters(), ElementsAre(1, 2, -6));
}

TEST(SwarmLesson2, LearnsARuleFromMarks) {
    Classroom room(bad_radio, 4);
    const Table table(room, 0, 2);
    int mistakes = 1;
    for (int pass = 0; pass < 20 && mistakes > 0; ++pass) {
        mistakes = 0;
        for (std::uint32_t number = 0; number < 16; ++number) {
            const Counts counts = lesson(2).example(number);
            table.set_counts(counts);
            room.run_for(a_while);
            const bool is_lit = (table.screen(Role::z) & pictures::bar) == pictures::bar;
            const bool is_right = is_lit == (counts[0] > counts[1]);
            mistakes += is_right ? 0 : 1;
            table.press(Role::z, is_right ? button_b : button_a);
        }
    }
    EXPECT_EQ(mistakes, 0);
}

TEST(SwarmLesson2, KeepsItsWeightsThroughAStrayZAndTheLossOfAnyDevice) {
    Classroom room(bad_radio, 5);
    const Table table(room, 0, 2, 77);
    table.set_counts({3, 1});
    room.run_for(a_while);
    table.press(Role::z, button_a);
    room.run_for(a_while);

    const SimulatedDevice& stray = room.add({.role = Role::z});
    room.run_for(a_while);
    room.remove(stray);
    room.run_for(3 * a_while);
    EXPECT_THAT(table.parameters(), ElementsAre(4, 3, -5));

    std::vector<const Report*> spares;
    for (const Role role : lesson(2).roles()) {
        table[role].power(false, room.now());
        SimulatedDevice& spare = room.add({.role = Role::monitor});
        set_up(spare, button_a, 1 + static_cast<int>(role), room);
        spares.push_back(&spare.node().report());
        room.run_for(a_while);
    }
    EXPECT_EQ(spares[0]->weights[0], 4);
    EXPECT_EQ(spares[1]->weights[0], 3);
    EXPECT_EQ(spares[2]->bias, -5);
    EXPECT_TRUE(spares[2]->ready);
}

TEST(SwarmLesson3, LearnsAsTheManualShows) {
    swarm::Classroom room({.loss = 0.3F});
    swarm::SimulatedDevice& z =
        *room.add_group(/*group=*/0, /*lesson=*/3)[index_of(swarm::Role::z)];
    z.press(swarm::button_b, room.now());
    room.run_for(60'000);
    EXPECT_TRUE(has_learnt(z.node().report()));
}

// The lesson's settings were chosen on seeds from 1000 up.
TEST(SwarmLesson3, LearnsXorOnNineteenSeedsOfTwentyWithTheEnginesWeights) {
    int knowing = 0;
    float worst = 0;
    for (const int first_seed : {1, 11}) {
        Classroom room(bad_radio, first_seed);
        std::vector<Table> tables;
        for (std::uint8_t group = 0; group < group_count; ++group) {
            tables.emplace_back(room, group, 3, first_seed + group).press(Role::z, button_b);
        }
        finish_training(room, tables);
        for (const Table& table : tables) {
            const Report& z = table.report(Role::z);
            const std::vector<float> expected = trained_in_one_process(z.run, z.step / 4);
            const std::vector<float> found = table.parameters();
            EXPECT_THAT(found, Pointwise(FloatNear(rounding), expected)) << "seed " << z.run;
            for (std::size_t index = 0; index < found.size(); ++index) {
                worst = std::max(worst, std::fabs(found[index] - expected[index]));
            }
        }
        knowing += count_knowing_xor(room, tables);
    }
    std::cout << knowing << " of 20 learnt XOR; the largest difference is " << worst << '\n';
    EXPECT_GE(knowing, 19);
}

TEST(SwarmLesson3, EndsWithTheSameWeightsThroughRestartsAndPauses) {
    for (std::uint16_t seed = 1; seed <= 14; ++seed) {
        Classroom room(bad_radio, seed);
        const Table table(room, 0, 3, seed);
        const Report& z = table.report(Role::z);
        Random random(seed);
        // One device at a time restarts, or Z pauses, at any moment of a step.
        while (!has_learnt(z) && room.now() < 60'000) {
            if (!z.training) table.press(Role::z, button_b);
            room.run_for(random.below(1000));
            if (random.below(4) == 0) {
                table.press(Role::z, button_b, z.training ? 1 : 0);
                room.run_for(random.below(100));
            } else {
                table[neuron_roles[random.below(7)]].power(true, room.now());
                room.run_for(a_while);
            }
        }
        if (!has_learnt(z) && !z.training) table.press(Role::z, button_b);
        finish_training(room, {table});
        EXPECT_GT(z.step, 20) << "seed " << seed;
        EXPECT_THAT(table.parameters(),
                    Pointwise(FloatNear(rounding), trained_in_one_process(seed, z.step / 4)))
            << "seed " << seed;
    }
}

TEST(SwarmLesson3, GoesOnWhenNobodyHasADevicesLastWeights) {
    Classroom room(bad_radio, 6);
    const Table table(room, 0, 3, 1);
    table.press(Role::z, button_b);
    room.run_for(4 * a_while);
    // The others restart in turn while C is away, so all of their copies of it are gone.
    table[Role::c].power(false, room.now());
    for (const Role role : {Role::a, Role::b, Role::d, Role::e, Role::f, Role::z}) {
        room.run_for(a_while);
        table[role].power(true, room.now());
    }
    room.run_for(a_while);
    const int step = table.report(Role::z).step;
    ASSERT_GT(step, 2);
    table[Role::c].power(true, room.now());
    room.run_for(4 * a_while);
    EXPECT_GT(table.report(Role::z).step, step + 2);
}

}  // namespace
}  // namespace fedling::swarm
