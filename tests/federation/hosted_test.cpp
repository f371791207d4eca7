// Leader, Worker and simulate as a library's user calls them.

#include <malloc.h>
#include <sys/stat.h>

#include <cmath>
#include <future>
#include <thread>

#include <gmock/gmock.h>

#include <fedling/data/arrays.hpp>
#include <fedling/lab/simulate.hpp>
#include <fedling/runtime/checkpoint.hpp>
#include <fedling/runtime/leader.hpp>
#include <fedling/runtime/worker.hpp>
#include <fedling/spec/random.hpp>
#include <fedling/support/files.hpp>

#include "federation/crew.hpp"
#include "helpers/refusal.hpp"
#include "helpers/temp_dir.hpp"
#include "runtime/parting_words.hpp"
#include "runtime/spool_store.hpp"

namespace fedling::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(Simulate, LearnsTheClassThatEachWorkerLacksWithAnyNumberOfThreads) {
    const std::vector<Dataset> shards{blobs(1, {0, 1}), blobs(2, {1, 2}), blobs(3, {0, 2})};
    const TrainResult one = simulate(small_job(3, 20), shards, blobs(4), {.threads = 1});
    EXPECT_EQ(one.test->accuracy, 1);
    EXPECT_THAT(one.model.schema().classes, ElementsAre("0", "1", "2"));
    EXPECT_EQ(simulate(small_job(3, 20), shards, blobs(4), {.threads = 3}).model.contents(),
              one.model.contents());
}

TEST(Simulate, WorkersThatTakeTurnsOnThreadsGiveTheSameModel) {
    Job job = small_job(3, 3);
    job.federation.local_epochs = 40;
    job.training.optimizer = Optimizer::adam;
    const std::vector<Dataset> shards{blobs(1), blobs(2), blobs(3)};
    EXPECT_EQ(simulate(job, shards, {}, {.threads = 2}).model.contents(),
              simulate(job, shards, {}, {.threads = 1}).model.contents());
}

TEST(Simulate, WorkersThatEncodeSideBySideGiveTheSameModel) {
    const std::vector<Dataset> shards{blobs(1, {0, 1}), blobs(2), blobs(3, {2}), blobs(4)};
    for (const CodecType codec : {CodecType::float16, CodecType::int8, CodecType::compact}) {
        Job job = small_job(4, 5);
        job.model.layers.front().units = 2000;  // An update takes several pieces.
        job.federation.codec = codec;
        EXPECT_EQ(simulate(job, shards, {}, {.threads = 3}).model.contents(),
                  simulate(job, shards, {}, {.threads = 1}).model.contents());
    }
}

TEST(Simulate, StandardisesFeaturesAndTargetsOverAllWorkers) {
    Job job = small_job(2, 60);
    job.model = {.input = {1}, .layers = {dense(1)}};
    job.training.loss = Loss::mean_squared_error;
    const Dataset low = make_dataset(2, {0, 2}, std::vector<float>{1000, 1020});
    const Dataset high = make_dataset(2, {4, 6}, std::vector<float>{1040, 1060});
    const TrainResult result = simulate(job, {low, high}, high);
    EXPECT_THAT(result.model.schema().feature_scalings,
                ElementsAre(Scaling{3, static_cast<float>(1 / std::sqrt(5.0))}));
    EXPECT_EQ(result.model.schema().target_scalings.at(0).offset, 1030);
    EXPECT_LT(*result.test->rmse, 0.01);
}

/// Each round all but solves it, and so answers any rounding of the model in full.
TEST(Simulate, FitsALinearModelAsWellWithCompactAsWithout) {
    constexpr std::uint32_t features = 40;
    constexpr std::uint32_t rows = 600;
    Random random(1);
    std::vector<float> inputs(std::size_t{rows} * features);
    std::vector<float> targets(rows);
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        inputs[index] = random.uniform() - 0.5F;
        const auto weight = static_cast<float>(index % features) / 10 - 2;
        targets[index / features] += weight * inputs[index] + (random.uniform() - 0.5F) / 10;
    }
    const Dataset data = make_dataset(rows, inputs, targets);
    for (const std::uint32_t workers : {1, 2, 5}) {
        Job job = small_job(workers, 30);
        job.model = {.input = {features}, .layers = {dense(1)}};
        job.training = {.loss = Loss::mean_squared_error, .learning_rate = 0.02F, .batch_size = 4};
        const auto error = [&] {
            return *simulate(job, data, {.threads = 1}).model.evaluate(data).rmse;
        };
        const double plain = error();
        job.federation.codec = CodecType::compact;
        EXPECT_LT(error(), 1.1 * plain) << workers;
        job.federation.compact_step = CodecSettings::coarsest_step;
        EXPECT_LT(error(), 1.25 * plain) << workers;
    }
}

TEST(Simulate, ExplainsDivergenceAndSavesNoModel) {
    const TempDir directory;
    Job job = small_job();
    job.training.learning_rate = 1e30F;
    EXPECT_THAT(
        refusal<RunError>([&] { return simulate(job, blobs(1), {.out = directory / "r"}); }),
        AllOf(HasSubstr("round 1"), HasSubstr("training.learning_rate")));
    EXPECT_FALSE(directory.has("r/model.safetensors"));
}

TEST(Simulate, KeepsAnEarlierRunIfTheDataDoesNotSuitTheJob) {
    const TempDir directory;
    const FederationOptions options{.out = directory / "r", .overwrite = true};
    Job job = small_job();
    simulate(job, blobs(1), options);
    EXPECT_THAT(refusal([&] { return simulate(job, blobs(1, {0, 1}), options); }),
                HasSubstr("has 2 classes"));
    EXPECT_THAT(refusal([&] { return simulate(job, blobs(1, {0, 1, 2, 3}), options); }),
                HasSubstr("more classes than the 3"));
    job.data.classes = {"0", "1", "7"};
    EXPECT_THAT(refusal([&] { return simulate(job, blobs(1), options); }),
                HasSubstr("the class \"2\""));
    EXPECT_TRUE(directory.has("r/model.safetensors"));
}

TEST(Leader, MatchesTheSimulationWhetherUpdatesAreInMemoryOrOnDisk) {
    for (const StrategyType strategy : {StrategyType::fedavg, StrategyType::replace}) {
        Job job = small_job(3);
        job.federation.strategy = strategy;
        const std::vector<Dataset> shards{blobs(1, {0, 1}), blobs(2), blobs(3, {2})};
        const Model expected = simulate(job, shards, {}).model;
        for (const std::size_t memory : {1, 1 << 20}) {
            Leader leader(job, tcp(), {.listen = {any_port}, .upload_memory_bytes = memory});
            Crew crew;
            auto& first = crew.add(leader, shards[0]);
            crew.add(leader, shards[1]);
            crew.add(leader, shards[2]);
            EXPECT_EQ(leader.run().model.contents(), expected.contents());
            EXPECT_EQ(first.get().contents(), expected.contents());
        }
    }
}

TEST(Leader, MovesALargeModelInPlaceAndCountsItsBytes) {
    Job job = small_job(2, 2);
    job.model.layers.insert(job.model.layers.begin(), 2, dense(610, Activation::relu));
    const std::vector<Dataset> shards{blobs(1), blobs(2)};
    const Model expected = simulate(job, shards, {}, {.threads = 1}).model;
    const auto bytes = static_cast<double>(2 * expected.parameters().size_bytes());
    const auto on_round = [&](const RoundReport& report) {
        EXPECT_NEAR(static_cast<double>(report.bytes_up), report.round * bytes, 4000);
        EXPECT_NEAR(static_cast<double>(report.bytes_down), report.round * bytes, 4000);
    };
    for (const std::size_t memory : {1, 1 << 24}) {
        LeaderOptions options{.listen = {any_port}, .upload_memory_bytes = memory};
        options.on_round = on_round;
        Leader leader(job, tcp(), options);
        Crew crew;
        auto& first = crew.add(leader, shards[0]);
        crew.add(leader, shards[1]);
        EXPECT_TRUE(leader.run().model.contents() == expected.contents());
        EXPECT_TRUE(first.get().contents() == expected.contents());
    }
}

TEST(Leader, MatchesTheSimulationWithEveryCodecAcrossARestart) {
    for (const CodecType codec : {CodecType::float16, CodecType::int8, CodecType::compact}) {
        Job job = small_job(3, 6);
        job.federation.codec = codec;
        job.federation.fraction = 0.7F;
        const std::vector<Dataset> shards{blobs(1, {0, 1}), blobs(2), blobs(3, {2})};
        const Model expected = simulate(job, shards, {}, {.threads = 2}).model;

        const TempDir directory;
        std::optional<Leader> leader;
        LeaderOptions options{
            .listen = {any_port}, .out = directory / "r", .upload_memory_bytes = 1};
        options.on_round = [&](const RoundReport& report) {
            if (report.round == 3) leader->stop();
        };
        leader.emplace(job, tcp(), options);
        Crew crew;
        auto& first = crew.add(*leader, shards[0]);
        crew.add(*leader, shards[1]);
        crew.add(*leader, shards[2]);
        EXPECT_THAT(refusal<Stopped>([&] { return leader->run(); }), HasSubstr("again to resume"));
        options.listen = leader->listening();
        leader.emplace(job, tcp(), options);
        EXPECT_EQ(leader->run().model.contents(), expected.contents());
        EXPECT_EQ(first.get().contents(), expected.contents());
    }
}

TEST(Leader, TrainsTooAsIfItWereAWorker) {
    Leader apart(small_job(), tcp(), {.listen = {any_port}});
    Leader together(small_job(), tcp(), {.listen = {any_port}, .data = blobs(1)});
    Crew crew;
    crew.add(apart, blobs(1), {.name = "leader"});
    crew.add(apart, blobs(2), {.name = "other"});
    crew.add(together, blobs(2), {.name = "other"});
    EXPECT_EQ(together.run().model.contents(), apart.run().model.contents());
}

/// Averages with momentum, so it has state to lose, and makes early updates wait on disk.
class Momentum final : public Strategy {
public:
    void fold(const WorkerUpdate& update, std::span<float> model) noexcept override {
        for (std::size_t index = 0; index < model.size(); ++index) {
            velocity_[index] =
                0.5F * velocity_[index] + 0.3F * (update.weights[index] - model[index]);
        }
    }
    void finish_round(std::span<float> model) noexcept override {
        for (std::size_t index = 0; index < model.size(); ++index) model[index] += velocity_[index];
    }
    MutableBytes state() noexcept override { return std::as_writable_bytes(std::span(velocity_)); }

private:
    std::array<float, 51> velocity_{};
};

TEST(Leader, StopsAndResumesWithItsStrategysState) {
    const TempDir directory;
    const std::vector<Dataset> shards{blobs(1), blobs(2)};
    std::array<Momentum, 3> strategies;
    std::optional<Leader> leader;
    LeaderOptions options{.listen = {any_port},
                          .out = directory / "r",
                          .upload_memory_bytes = 1,
                          .strategy = &strategies[0],
                          .on_round = [&](const RoundReport&) { leader->stop(); }};
    leader.emplace(small_job(), tcp(), options);
    Crew crew;
    for (const Dataset& shard : shards) crew.add(*leader, shard);
    EXPECT_THAT(refusal<Stopped>([&] { return leader->run(); }), HasSubstr("again to resume"));

    options.listen = leader->listening();
    options.strategy = nullptr;
    options.on_round = nullptr;
    leader.reset();
    EXPECT_THAT(refusal([&] { leader.emplace(small_job(), tcp(), options); }),
                HasSubstr("another model or strategy"));
    options.strategy = &strategies[1];
    EXPECT_EQ(Leader(small_job(), tcp(), options).run().model.contents(),
              simulate(small_job(), shards, {}, {.strategy = &strategies[2]}).model.contents());
}

TEST(Leader, TellsAWorkerWhyItCannotJoin) {
    Job job = small_job(1);
    job.data.classes = {"0", "1", "2"};
    std::vector<std::string> log;
    Leader leader(job, tcp(), {.listen = {any_port}, .log = [&](const std::string& line) {
                                   log.push_back(line);
                               }});
    auto result = std::async(std::launch::async, [&] { return leader.run(); });
    Crew crew;
    EXPECT_THAT(refusal([&] { return crew.add(leader, blobs(1, {9}), {.name = "\x1b[2J"}).get(); }),
                HasSubstr("has the class \"9\""));
    EXPECT_THAT(refusal([&] { return crew.add(leader, blobs(1), {.memory_bytes = 220}).get(); }),
                AllOf(HasSubstr("does not fit"), HasSubstr("has 220")));
    const Dataset wide = make_dataset(1, {1, 2, 3}, std::vector<std::int64_t>{0});
    EXPECT_THAT(refusal([&] { return crew.add(leader, wide).get(); }), HasSubstr("3"));
    crew.add(leader, blobs(1));
    result.get();
    EXPECT_THAT(log, Contains(HasSubstr("was refused: the worker has the class \"9\"")));
    EXPECT_THAT(log, Contains(AllOf(HasSubstr("\"worker-1\""), HasSubstr("does not fit"))));
    EXPECT_THAT(log, Not(Contains(HasSubstr("\x1b"))));
}

TEST(Leader, NamesAndCountsAnUpdateThatItCannotUse) {
    const TempDir directory;
    Job job = small_job(2, 2);
    job.data.standardize = false;
    job.training.learning_rate = 0.001F;
    const Dataset wild =
        make_dataset(3, {1e30F, 1, -1e30F, 1, 1, 1e30F}, std::vector<std::int64_t>{0, 1, 2});
    simulate(job, {blobs(1), wild}, {}, {.out = directory / "r"});
    EXPECT_THAT(
        directory.read("r/metrics.jsonl"),
        AllOf(HasSubstr(R"("updates": 1)"), HasSubstr(R"([{"worker": "worker-1", "reason")")));
    EXPECT_THAT(directory.read("r/summary.json"), HasSubstr(R"("rejected_updates": 2)"));
}

TEST(Worker, KeepsItsConnectionAliveWhileItsDataIsSlowToCome) {
    const TempDir directory;
    const std::string pipe = directory / "rows.csv";
    ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
    const std::jthread writer([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(2000));
        directory.write("rows.csv", "x,y,label\n1,2,0\n2,3,1\n3,1,2\n");
    });
    Job job = small_job(1);
    job.federation.worker_timeout = 3;  // Half of that in silence ends a connection.
    std::vector<std::string> log;
    Leader leader(job, tcp(), {.listen = {any_port}, .log = [&](const std::string& line) {
                                   log.push_back(line);
                               }});
    Crew crew;
    crew.add(leader, DataFile{pipe});
    leader.run();
    EXPECT_THAT(log, Not(Contains(HasSubstr(" left"))));
}

TEST(Memory, StaysFlatOverAThousandRounds) {
    if (::mallinfo2().uordblks == 0) GTEST_SKIP() << "a sanitizer has replaced malloc";
    std::vector<std::size_t> in_use;
    in_use.reserve(1000);
    const auto measure = [&](const RoundReport&) {
        in_use.push_back(::mallinfo2().uordblks + ::mallinfo2().hblkhd);
    };
    Leader leader(small_job(2, 1000), tcp(),
                  {.listen = {any_port}, .test = blobs(3), .on_round = measure});
    Crew crew;
    crew.add(leader, blobs(1));
    crew.add(leader, blobs(2));
    leader.run();
    // The smallest leak, 32 bytes a round, would add 25 KB.
    EXPECT_LT(*std::min_element(in_use.begin() + 900, in_use.end()),
              *std::min_element(in_use.begin() + 100, in_use.begin() + 200) + 12'000);
}

TEST(Memory, OfASimulationHasNoModelForEachWorker) {
    if (::mallinfo2().uordblks == 0) GTEST_SKIP() << "a sanitizer has replaced malloc";
    const auto in_use_with = [](std::uint32_t workers) {
        Job job = small_job(workers, 1);
        job.model.layers.front().units = 2000;  // 48 KB of weights.
        std::size_t in_use = 0;
        simulate(job, std::vector(workers, blobs(1).subset({0, 1, 2})), {},
                 {.threads = 1, .on_round = [&](const RoundReport&) {
                      in_use = ::mallinfo2().uordblks + ::mallinfo2().hblkhd;
                  }});
        return in_use;
    };
    EXPECT_LT(in_use_with(1010), in_use_with(10) + std::size_t{1000} * 3000);
}

TEST(SpoolStore, GivesBackWhatItWasGivenFromMemoryOrDisk) {
    const TempDir directory;
    SpoolStore store(250, directory / "");
    std::map<UploadStore::Key, std::string> held;
    Random random(2);
    int refused = 0;
    for (int step = 0; step < 2000; ++step) {
        const UploadStore::Key key = random.below(12);
        const std::string text(50 * (1 + random.below(3)), static_cast<char>(step));
        if (const auto entry = held.extract(key)) {
            ASSERT_EQ(text_of(store.load(key, entry.mapped().size())), entry.mapped());
            store.release(key);
        } else if (store.reserve(key, text.size(), step % 2 == 0)) {
            store.write(key, 0, bytes_of(text).first(7));
            store.write(key, 7, bytes_of(text).subspan(7));
            held[key] = text;
        } else {
            ++refused;
        }
    }
    store.check();
    EXPECT_GT(refused, 100);
    EXPECT_TRUE(std::filesystem::is_empty(directory / ""));
}

TEST(SpoolStore, ReportsADiskThatFails) {
    const TempDir directory;
    SpoolStore store(1, directory / "gone");
    for (const UploadStore::Key key : {0, 1}) ASSERT_TRUE(store.reserve(key, 8, true));
    EXPECT_TRUE(store.load(1, 8).empty());
    EXPECT_THAT(refusal<RunError>([&] { store.check(); }), HasSubstr("gone"));
}

TEST(Wording, SaysWhichEndToUpdate) {
    EXPECT_EQ(describe(message::Goodbye{Parting::wrong_version, 1, 2}).fix,
              "update Fedling on the worker");
    EXPECT_EQ(describe(message::Goodbye{Parting::wrong_version, 3, 2}).fix,
              "update Fedling on the leader");
}

std::string stored_checkpoint(int version) {
    const std::string stem = FEDLING_SOURCE_DIR "/tests/federation/fixtures/checkpoint-v";
    return read_file(stem + std::to_string(version) + ".bin", 1 << 20);
}

TEST(Checkpoint, OfVersionOneStillResumes) {
    const std::string bytes = stored_checkpoint(1);
    const Checkpoint checkpoint = decode_checkpoint(bytes_of(bytes), "file");
    EXPECT_EQ(checkpoint.rounds_done, 2U);
    EXPECT_THAT(checkpoint.roster, ElementsAre(Checkpoint::Member{
                                       "leader", 31, false, 2, {.rounds = 2, .seconds = 0.25}}));

    const TempDir directory;
    directory.write("checkpoint.bin", bytes);
    std::vector<std::uint32_t> rounds;
    Leader(small_job(1, 3), tcp(),
           {.data = blobs(1),
            .out = directory / "",
            .on_round = [&](const RoundReport& report) { rounds.push_back(report.round); }})
        .run();
    EXPECT_THAT(rounds, ElementsAre(3));
}

TEST(Checkpoint, OfVersionTwoHasItsBestModel) {
    const std::string bytes = stored_checkpoint(2);
    const Checkpoint checkpoint = decode_checkpoint(bytes_of(bytes), "file");
    EXPECT_EQ(checkpoint.rounds_done, 6U);
    EXPECT_EQ(checkpoint.best.round, 3U);
    EXPECT_THAT(checkpoint.best.parameters, ElementsAre(1.05516183F, -0.0755863488F));
}

TEST(Checkpoint, IsRefusedIfDamagedOrNewer) {
    const std::string intact = stored_checkpoint(2);
    const auto open = [](const std::string& bytes) {
        return refusal([&] { return decode_checkpoint(bytes_of(bytes), "file"); });
    };
    for (std::size_t place = 12; place < intact.size(); ++place) {
        std::string altered = intact;
        altered[place] ^= 0x10;
        ASSERT_THAT(open(altered), HasSubstr("is damaged"));
        ASSERT_THAT(open(intact.substr(0, place)), HasSubstr("is damaged"));
    }
    std::string newer = intact;
    newer[8] = 3;
    EXPECT_THAT(open(newer), HasSubstr("version 3"));
}

}  // namespace
}  // namespace fedling::test
