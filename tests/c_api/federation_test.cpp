#include <algorithm>
#include <bit>

#include <gmock/gmock.h>

#include <fedling/federation/protocol_link.hpp>
#include <fedling/job/job_data.hpp>
#include <fedling/lab/simulate.hpp>

#include "c_api/rig.hpp"
#include "link/test_end.hpp"
#include "runtime/leader_run.hpp"

namespace fedling::test {
namespace {

using testing::FloatNear;
using testing::Pointwise;

std::vector<float> simulated(const char* path, CodecType codec = CodecType::float32) {
    Job job = load_job(std::string(FEDLING_SOURCE_DIR) + path, {"federation.workers=2"});
    job.federation.codec = codec;
    const TrainResult result = simulate(job, {.threads = 1});
    return {result.model.parameters().begin(), result.model.parameters().end()};
}

struct Rooms : Fleet {
    Rooms() : Fleet(*exported_rooms_job) {
        add(*exported_rooms_0);
        add(*exported_rooms_1);
    }

    std::vector<float> finish() {
        EXPECT_EQ(start_leader(), FEDLING_OK);
        run();
        EXPECT_EQ(status, FEDLING_OK);
        return model();
    }
};

std::uint32_t stored_round(const Node& node) {
    fedling_model model;
    std::uint32_t round = 0;
    fedling_stored_model(&node.flash.storage, &model, &round);
    return round;
}

TEST(CFederation, GivesSimulatesModelOverRadiosThatLoseAndDisconnect) {
    Fleet fleet(*exported_digits_job);
    Member& member = fleet.add(*exported_digits_0, {0.1F, 0.02F, 0.05F, 0.05F});
    ASSERT_EQ(fleet.start_leader(exported_digits_1), FEDLING_OK);
    fleet.run([&] {
        constexpr std::size_t connections[]{20, 0, 244, 61, 0};
        member.packet_bytes = connections[fleet.now / 400 % std::size(connections)];
        return false;
    });
    ASSERT_EQ(fleet.status, FEDLING_OK);
    ASSERT_EQ(member.status, FEDLING_OK);
    EXPECT_GT(member.count(FEDLING_CONNECTION_LOST), 3U);
    EXPECT_EQ(fleet.model(), simulated("/examples/jobs/digits_small.json"));

    fedling_model model;
    ASSERT_EQ(fedling_worker_model(member.worker, &model), FEDLING_OK);
    EXPECT_EQ(parameters_of(model), fleet.model());
    char name[4];
    EXPECT_TRUE(fedling_class_name(&model, 7, name, sizeof name));
    EXPECT_STREQ(name, "7");
    EXPECT_FALSE(fedling_class_name(&model, 10, name, sizeof name));
}

/// Leads the fleet's one member as a PC would, until that has ended, and returns the model.
std::vector<float> lead_from_a_pc(const Job& job, Fleet& fleet) {
    Member& member = fleet.members.front();
    LeaderRun run(job, {.simulated = true, .upload_memory_bytes = 1U << 20});
    LeaderProtocol& leader = run.protocol();
    SeededEntropy entropy(1);
    const auto secret = std::bit_cast<Secret>(fleet.head.key.secret);
    const LinkKey key = LinkKey::of_fleet(secret);
    const LinkSettings settings{Role::leader, Medium::lossy_packets(244), &key, &entropy};
    std::vector<std::byte> memory(link_memory_bytes(settings, true));
    std::vector<std::byte> output(link_output_bytes(settings));
    LeaderLink link(leader);
    link.start(settings, memory, fleet.now);
    fleet.run([&] {
        while (const auto packet = member.up.receive(fleet.now)) link.take(*packet, fleet.now);
        leader.advance(fleet.now);
        if (leader.phase() == LeaderProtocol::Phase::pooling) run.settle_schema();
        if (leader.phase() == LeaderProtocol::Phase::between_rounds) {
            run.announce(run.snapshot({}).report);
            leader.next_round();
        }
        link.advance(fleet.now);
        while (const std::size_t size = link.give(output, fleet.now)) {
            member.down.send(std::span(output).first(size), fleet.now);
        }
        return member.status != FEDLING_BUSY;
    });
    return leader.ended() ? run.finish({}).model.contents().parameters : std::vector<float>();
}

TEST(CFederation, AWorkerTakesPartInSplitLearningOnlyIfItAsksTo) {
    Job job = load_job(FEDLING_SOURCE_DIR "/examples/jobs/digits_small.json",
                       {"federation.workers=2", "federation.rounds=2", "federation.split.cut=1",
                        "federation.split.codec=int8"});
    const Dataset rows = partition(job, load_data(job).train).front();
    job.federation.workers = 1;

    Fleet plain(*exported_digits_job);
    plain.add(*exported_digits_0);
    EXPECT_TRUE(lead_from_a_pc(job, plain).empty());
    EXPECT_EQ(plain.members[0].status, FEDLING_CANNOT_SPLIT);

    Fleet fleet(*exported_digits_job);
    Member& member = fleet.add(*exported_digits_0, {0.1F, 0.02F, 0.05F, 0.05F});
    member.split = &fedling_split;
    ASSERT_EQ(member.start(), FEDLING_OK);
    EXPECT_EQ(lead_from_a_pc(job, fleet),
              simulate(job, std::vector{rows}, Dataset()).model.contents().parameters);
    EXPECT_EQ(member.status, FEDLING_OK);
    fedling_model model;
    EXPECT_EQ(fedling_worker_model(member.worker, &model), FEDLING_NO_MODEL);
}

TEST(CFederation, GivesSimulatesModelWithEveryCodec) {
    for (const CodecType codec : {CodecType::float16, CodecType::int8, CodecType::compact}) {
        Fleet fleet(*exported_digits_job);
        fleet.job.federation.codec = static_cast<std::uint8_t>(codec);
        fleet.add(*exported_digits_0);
        ASSERT_EQ(fleet.start_leader(exported_digits_1), FEDLING_OK);
        fleet.run();
        EXPECT_EQ(fleet.model(), simulated("/examples/jobs/digits_small.json", codec));
    }
}

TEST(CFederation, AWorkerWithNoMemoryForTheCodecStillEndsWithTheLeadersModel) {
    Rooms plain;
    plain.finish();
    const std::size_t plain_bytes = fedling_worker_used_bytes(plain.members[0].worker);
    Rooms fleet;
    fleet.job.federation.codec = FEDLING_COMPACT;
    ASSERT_EQ(fleet.members[0].start(plain_bytes), FEDLING_OK);
    const std::vector<float> final_model = fleet.finish();
    for (const Member& member : fleet.members) {
        fedling_model model;
        ASSERT_EQ(fedling_worker_model(member.worker, &model), FEDLING_OK);
        EXPECT_EQ(parameters_of(model), final_model);
    }
    EXPECT_GT(fedling_worker_used_bytes(fleet.members[1].worker), plain_bytes + 2048);
}

TEST(CFederation, StandardisesAndFillsAsSimulateDoes) {
    EXPECT_THAT(Rooms().finish(),
                Pointwise(FloatNear(1e-4F), simulated("/tests/c_api/fixtures/rooms.json")));
}

TEST(CFederation, MatchesASensorsColumnsByName) {
    Rooms reversed;
    fedling_data& data = reversed.members[1].data;
    const std::array columns{data.columns[2], data.columns[1], data.columns[0]};
    const std::array targets{data.target_columns[1], data.target_columns[0]};
    data = {.rows = data.rows,
            .features = 3,
            .targets = 2,
            .columns = columns.data(),
            .target_columns = targets.data()};
    data.read = [](void*, std::uint32_t row, float* values) {
        std::ranges::reverse_copy(std::span(exported_rooms_1->floats + 3 * row, 3), values);
        std::ranges::reverse_copy(std::span(exported_rooms_1->target_values + 2 * row, 2),
                                  values + 3);
        return 0U;
    };
    EXPECT_EQ(reversed.finish(), Rooms().finish());
}

TEST(CFederation, ALeaderAndAWorkerGoOnAfterPowerCuts) {
    Rooms fleet;
    ASSERT_EQ(fleet.start_leader(), FEDLING_OK);
    fleet.run([&] { return stored_round(fleet.head) == 2; });
    fleet.head.events.clear();
    ASSERT_EQ(fleet.members[0].start(), FEDLING_OK);
    EXPECT_EQ(fleet.finish(), Rooms().finish());
    EXPECT_EQ(std::ranges::count(fleet.head.events, FEDLING_EVENT_ROUND, &fedling_event::type), 2);

    // Another job starts afresh, and its untrained model does not replace the stored one.
    ++fleet.job.seed;
    for (Member& member : fleet.members) fedling_worker_rejoin(member.worker);
    ASSERT_EQ(fleet.start_leader(), FEDLING_OK);
    fleet.members[0].events.clear();
    fleet.run([&] { return fleet.members[0].events.size() == 2; });
    EXPECT_EQ(fleet.members[0].events.back().round, 1U);
    EXPECT_EQ(stored_round(fleet.members[0]), 4U);
}

TEST(CFederation, ALeaderInItsLeastMemoryTakesBackWorkersThatResetDuringAnUpload) {
    const auto model_of = [](bool resets) {
        Fleet fleet(*exported_digits_job);
        // An update of this model is the most that the leader must have room for.
        const std::array<fedling_layer, 2> layers{
            {FEDLING_DENSE(100, FEDLING_RELU), FEDLING_DENSE(10, FEDLING_SOFTMAX)}};
        fleet.job.model.layers = layers.data();
        fleet.job.federation.rounds = 1;
        fleet.job.rules.standardize_features = true;
        fleet.head.board.storage = nullptr;
        const Member& first = fleet.add(*exported_digits_0);
        fleet.add(*exported_digits_1);
        EXPECT_EQ(fleet.start_leader(), FEDLING_OK);
        fleet.run([&] { return !first.events.empty() && first.events.back().round == 1; });
        const Instant uploading = fleet.now + 10;
        fleet.run([&] { return fleet.now == uploading; });
        for (Member& member : fleet.members) {
            if (resets) member.start();
        }
        fleet.run();
        for (const Member& member : fleet.members) EXPECT_EQ(member.status, FEDLING_OK);
        return fleet.model();
    };
    EXPECT_EQ(model_of(true), model_of(false));
}

TEST(CFederation, APowerCutAtAnyStepOfASaveLeavesAWholeModel) {
    std::vector<std::vector<float>> by_round(5);
    Rooms whole;
    ASSERT_EQ(whole.start_leader(), FEDLING_OK);
    whole.run([&] {
        if (const std::uint32_t round = stored_round(whole.head)) by_round[round] = whole.model();
        return false;
    });
    const std::int64_t operations = INT64_MAX - whole.members[0].flash.operations_left;
    for (std::int64_t cut = 0; cut < operations; ++cut) {
        Rooms fleet;
        Member& member = fleet.members[0];
        member.flash.operations_left = cut;
        EXPECT_EQ(fleet.finish(), by_round[4]);
        EXPECT_GT(member.count(FEDLING_STORAGE_FAILED), 0U);
        const std::uint32_t round = stored_round(member);
        ASSERT_EQ(round, cut / (operations / 4)) << cut;
        fedling_model model;
        if (fedling_stored_model(&member.flash.storage, &model, nullptr) != FEDLING_OK) continue;
        EXPECT_EQ(parameters_of(model), by_round[round]);
    }
}

TEST(CFederation, PredictingAtAnyMomentUsesAWholeModelAndChangesNothing) {
    Rooms fleet;
    ASSERT_EQ(fleet.start_leader(), FEDLING_OK);
    const std::array features{1000.0F, 0.0F, 15.0F};
    std::array<float, 2> at_worker{};
    std::array<float, 2> at_leader{};
    int answers = 0;
    fleet.run([&] {
        const Member& member = fleet.members[0];
        fedling_leader_predict(fleet.leader, features.data(), 3, at_leader.data(), 2);
        const fedling_status status =
            fedling_worker_predict(member.worker, features.data(), 3, at_worker.data(), 2);
        EXPECT_TRUE(status == FEDLING_OK ||
                    (status == FEDLING_NO_MODEL && stored_round(member) == 0));
        if (status != FEDLING_OK) return false;
        ++answers;
        EXPECT_THAT(at_worker, Pointwise(FloatNear(25), std::array{100.0F, 155.0F}));
        return false;
    });
    EXPECT_GT(answers, 10);
    EXPECT_EQ(at_worker, at_leader);
    EXPECT_EQ(fleet.model(), Rooms().finish());
}

TEST(CFederation, AWorkerFitsInTheMemoryThatItReportsAndNoLess) {
    Rooms roomy;
    const std::vector<float> model = roomy.finish();
    const std::size_t used = fedling_worker_used_bytes(roomy.members[0].worker);
    Rooms exact;
    ASSERT_EQ(exact.members[0].start(used), FEDLING_OK);
    EXPECT_EQ(exact.finish(), model);

    Rooms tight;
    Member& member = tight.members[0];
    ASSERT_EQ(member.start(used - 1), FEDLING_OK);
    ASSERT_EQ(tight.start_leader(), FEDLING_OK);
    tight.run([&] { return member.status != FEDLING_BUSY; });
    EXPECT_EQ(member.status, FEDLING_OUT_OF_MEMORY);
    EXPECT_EQ(fedling_worker_used_bytes(member.worker), used);
    EXPECT_EQ(tight.head.count(FEDLING_OUT_OF_MEMORY), 1U);
}

TEST(CFederation, BothEndsHearOfAWrongOrRevokedKey) {
    Rooms fleet;
    fleet.members[0].key.secret[0] ^= 1;
    const char* const revoked = "worker-1";
    fleet.head.key.revoked = &revoked;
    fleet.head.key.revoked_count = 1;
    ASSERT_EQ(fleet.start_leader(), FEDLING_OK);
    const Instant end = fleet.now + 10'000;
    fleet.run([&] { return fleet.now == end; });
    EXPECT_EQ(fleet.head.events.size(), 2U);
    EXPECT_EQ(fleet.head.count(FEDLING_WRONG_KEY), 2U);
    for (const Member& member : fleet.members) EXPECT_EQ(member.count(FEDLING_WRONG_KEY), 1U);
}

TEST(CFederation, AWorkerOutwaitsALeaderThatIsGoneForLong) {
    Rooms fleet;
    fleet.job.federation.worker_timeout_ms = 2000;
    fleet.job.federation.abandon_after_ms = 5000;
    ASSERT_EQ(fleet.start_leader(), FEDLING_OK);
    fleet.run([&] { return stored_round(fleet.head) == 1; });
    fleet.leader = nullptr;
    const Instant end = fleet.now + 20'000;
    fleet.run([&] { return fleet.now == end; });
    EXPECT_EQ(fleet.finish(), Rooms().finish());
}

TEST(CFederation, AWorkerRefusesToStartUnsafely) {
    Rooms fleet;
    Member& member = fleet.members[0];
    const auto status_with = [&](const auto& change) {
        fedling_worker_config config{nullptr, &member.key, &member.data, member.port(false),
                                     member.board};
        change(config);
        return fedling_worker_init(&member.worker, &config, member.memory.data(),
                                   member.memory.size());
    };
    const fedling_key blank{.cipher = &fedling_noise, .name = "blank"};
    const fedling_data no_rows{.features = 3};
    EXPECT_EQ(status_with([](auto&) {}), FEDLING_OK);
    EXPECT_EQ(status_with([](auto& config) { config.key = nullptr; }), FEDLING_NEEDS_KEY);
    EXPECT_EQ(status_with([](auto& config) { config.board.entropy = nullptr; }),
              FEDLING_NO_ENTROPY);
    EXPECT_EQ(status_with([&](auto& config) { config.key = &blank; }), FEDLING_WRONG_KEY);
    EXPECT_EQ(status_with([&](auto& config) { config.key = &fleet.head.key; }), FEDLING_WRONG_KEY);
    EXPECT_EQ(status_with([](auto& config) { config.name = "another"; }), FEDLING_WRONG_KEY);
    EXPECT_EQ(status_with([](auto& config) { config.port.packet_bytes = 19; }),
              FEDLING_BAD_ARGUMENT);
    EXPECT_EQ(status_with([&](auto& config) { config.data = &no_rows; }), FEDLING_BAD_DATA);
    EXPECT_EQ(member.start(100), FEDLING_OUT_OF_MEMORY);
    EXPECT_EQ(fedling_worker_poll(member.worker), FEDLING_BAD_ARGUMENT);
}

TEST(CFederation, ALeaderAloneTrainsOrSaysWhyItCannot) {
    const auto outcome = [](const fedling_data& rows, std::uint32_t workers) {
        Fleet fleet(*exported_digits_job);
        fleet.job.federation.workers = workers;
        fleet.job.federation.rounds = 1;
        if (const fedling_status status = fleet.start_leader(&rows)) return status;
        fleet.run();
        return fleet.status;
    };
    fedling_data mislabelled = *exported_digits_0;
    const std::vector<std::uint16_t> labels(mislabelled.rows, 10);
    mislabelled.labels = labels.data();
    fedling_data few_classes = *exported_digits_0;
    few_classes.class_count = 2;
    EXPECT_EQ(outcome(*exported_digits_0, 1), FEDLING_OK);
    EXPECT_EQ(outcome(*exported_digits_0, 2), FEDLING_BAD_SETTINGS);
    EXPECT_EQ(outcome(*exported_rooms_0, 1), FEDLING_DATA_MISMATCH);
    EXPECT_EQ(outcome(few_classes, 1), FEDLING_DATA_MISMATCH);
    EXPECT_EQ(outcome(mislabelled, 1), FEDLING_BAD_DATA);
}

}  // namespace
}  // namespace fedling::test
