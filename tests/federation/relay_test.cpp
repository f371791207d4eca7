#include <condition_variable>
#include <mutex>

#include <gmock/gmock.h>

#include <fedling/lab/simulate.hpp>
#include <fedling/runtime/leader.hpp>
#include <fedling/runtime/relay.hpp>

#include "federation/crew.hpp"
#include "helpers/refusal.hpp"
#include "helpers/temp_dir.hpp"

namespace fedling::test {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

/// A relay on a thread of its own, which is stopped if the test leaves it running.
struct RunningRelay {
    RunningRelay(const auto& leader, const std::string& name, RelayOptions options)
        : relay(tcp(), completed(leader.listening(), name, std::move(options))),
          result(std::async(std::launch::async, [this] { return relay.run(); })) {}
    ~RunningRelay() { relay.stop(); }

    static RelayOptions completed(const std::vector<std::string>& above, const std::string& name,
                                  RelayOptions options) {
        options.above.connect = above;
        if (options.below.listen.empty()) options.below.listen = {any_port};
        options.name = name;
        return options;
    }

    [[nodiscard]] std::vector<std::string> listening() const { return relay.listening(); }

    Relay relay;
    std::future<std::optional<HeldOutScores>> result;
};

/// A leader with rounds to spare, which a test watches until it shows what the test waits for.
class WatchedLeader {
public:
    explicit WatchedLeader(Job job) {
        job.federation.rounds = 1'000'000;
        leader_.emplace(job, tcp(),
                        LeaderOptions{.listen = {any_port}, .on_round = [this](const auto& report) {
                                          const std::scoped_lock lock(mutex_);
                                          latest_ = report;
                                          changed_.notify_all();
                                      }});
        result_ = std::async(std::launch::async, [this] { return leader_->run(); });
    }
    ~WatchedLeader() { leader_->stop(); }

    [[nodiscard]] std::vector<std::string> listening() const { return leader_->listening(); }

    /// Whether a round with so many workers asked, and rows used, comes in time.
    bool reaches(std::uint32_t chosen, std::uint64_t examples) {
        std::unique_lock lock(mutex_);
        latest_ = {};
        return changed_.wait_for(lock, std::chrono::seconds(30), [&] {
            return latest_.chosen == chosen && latest_.examples == examples;
        });
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    RoundReport latest_;
    std::optional<Leader> leader_;
    std::future<TrainResult> result_;
};

void expect_close(const Model& found, const Model& expected) {
    EXPECT_EQ(found.schema(), expected.schema());
    const auto parameters = [](const Model& model) { return model.contents().parameters; };
    EXPECT_THAT(parameters(found), Pointwise(FloatNear(1e-6F), parameters(expected)));
}

TEST(Relay, ATreeOfTwoLevelsMatchesAFlatFederation) {
    for (const StrategyType strategy : {StrategyType::fedavg, StrategyType::replace,
                                        StrategyType::fedprox, StrategyType::fedavgm}) {
        Job job = small_job(3, 6);
        job.federation.strategy = strategy;
        job.federation.held_out = 0.2;
        job.training.schedule.type = ScheduleType::cosine;
        // No relay has every class, and their numbers of rows differ.
        const std::vector<Dataset> shards{blobs(1, {0}), blobs(2, {0, 1}), blobs(3, {1}),
                                          blobs(4, {2}), blobs(5, {1, 2}), blobs(6)};
        Leader leader(job, tcp(), {.listen = {any_port}});
        RunningRelay west(leader, "a", {.workers = 2});
        const RunningRelay far_west(west, "a", {.workers = 2});
        const RunningRelay east(leader, "b", {.workers = 2});
        Crew crew;
        auto& deepest = crew.add(far_west, shards[0]);
        crew.add(far_west, shards[1]);
        crew.add(west, shards[2]);
        crew.add(east, shards[3]);
        crew.add(east, shards[4]);
        crew.add(leader, shards[5]);

        const TrainResult tree = leader.run();
        const TrainResult flat = simulate(job, shards, {});
        expect_close(tree.model, flat.model);
        EXPECT_EQ(deepest.get().contents(), tree.model.contents());
        EXPECT_EQ(tree.held_out.value().all.examples, flat.held_out.value().all.examples);
        EXPECT_NEAR(tree.held_out->all.loss, flat.held_out->all.loss, 1e-5);
        EXPECT_EQ(west.result.get().value().workers.at(1).worker, "worker-2");
    }
}

TEST(Relay, DefendsItsOwnRoundWithTheJobsRobustStrategy) {
    Job job = small_job(1);
    job.federation.strategy = StrategyType::median;
    const std::vector<Dataset> shards{blobs(1), blobs(2, {0}), blobs(3, {1, 2})};
    Leader leader(job, tcp(), {.listen = {any_port}});
    const RunningRelay relay(leader, "r", {.workers = 3});
    Crew crew;
    for (const Dataset& shard : shards) crew.add(relay, shard);
    expect_close(leader.run().model, simulate(job, shards, {}).model);
}

TEST(Relay, PassesOnTheLeadersVeryModelWithEveryCodec) {
    for (const CodecType codec : {CodecType::float16, CodecType::int8, CodecType::compact}) {
        Job job = small_job(1, 20);
        job.federation.codec = codec;
        Leader leader(job, tcp(), {.listen = {any_port}, .test = blobs(4)});
        const RunningRelay relay(leader, "a", {.workers = 2});
        Crew crew;
        auto& first = crew.add(relay, blobs(1, {0, 1}));
        crew.add(relay, blobs(2, {1, 2}));
        const TrainResult result = leader.run();
        EXPECT_EQ(first.get().contents(), result.model.contents());
        EXPECT_EQ(result.test.value().accuracy, 1);
    }
}

TEST(Relay, HasItsWorkersDropTheResidualsOfARoundThatIsRepeatedAbove) {
    Job job = small_job(2);
    job.federation.codec = CodecType::compact;
    job.federation.quorum = 1;
    const auto model_of = [&](bool repeats_round_one) {
        std::promise<void> relayed;
        std::once_flag once;
        Leader leader(job, tcp(), {.listen = {any_port}});
        auto result = std::async(std::launch::async, [&] { return leader.run(); });
        const RunningRelay relay(leader, "r", {.workers = 1, .on_round = [&](const auto&) {
                                                   std::call_once(once,
                                                                  [&] { relayed.set_value(); });
                                               }});
        Crew crew;
        crew.add(relay, blobs(1));
        const auto give_up = [&](const WorkerReport&) {
            relayed.get_future().wait();
            throw std::runtime_error("stopped");
        };
        if (repeats_round_one) {
            crew.add(leader, blobs(2), {.name = "direct", .on_round = give_up}).wait();
        }
        crew.add(leader, blobs(2), {.name = "direct"});
        return result.get().model.contents().parameters;
    };
    EXPECT_EQ(model_of(true), model_of(false));
}

TEST(Relay, HasAFleetOfItsOwn) {
    const Key upper = Key::new_fleet();
    const Key lower = Key::new_fleet();
    Leader leader(small_job(1), tcp(), {.listen = {any_port}, .key = upper});
    auto result = std::async(std::launch::async, [&] { return leader.run(); });
    const RunningRelay relay(
        leader, "",
        {.above = {.key = upper.for_worker("barn")}, .below = {.key = lower}, .workers = 1});
    EXPECT_EQ(relay.relay.name(), "barn");
    Crew crew;
    EXPECT_THROW(crew.add(relay, blobs(1), {.key = upper.for_worker("worker-0")}).get(), RunError);
    crew.add(relay, blobs(1), {.name = "worker-0", .key = lower.for_worker("worker-0")});
    expect_close(result.get().model, simulate(small_job(), std::vector{blobs(1)}, {}).model);
}

TEST(Relay, CarriesARunThroughItsOwnRestartAndItsLeaders) {
    const TempDir directory;
    std::optional<Leader> leader;
    LeaderOptions options{.listen = {any_port},
                          .out = directory / "r",
                          .on_round = [&](const RoundReport&) { leader->stop(); }};
    leader.emplace(small_job(1), tcp(), options);
    options.listen = leader->listening();
    std::optional<RunningRelay> relay(std::in_place, *leader, "r", RelayOptions{.workers = 2});
    const RelayOptions same_port{.below = {.listen = relay->listening()}, .workers = 2};
    Crew crew;
    crew.add(*relay, blobs(1));
    crew.add(*relay, blobs(2));
    EXPECT_THROW(leader->run(), Stopped);
    leader.emplace(small_job(1), tcp(), options);
    EXPECT_THROW(leader->run(), Stopped);

    relay.emplace(*leader, "r", same_port);
    options.on_round = nullptr;
    leader.emplace(small_job(1), tcp(), options);
    expect_close(leader->run().model, simulate(small_job(), {blobs(1), blobs(2)}, {}).model);
}

TEST(Relay, CountsLateWorkersStandsByWithoutAnyAndRestartsWithFewer) {
    Job job = small_job(2);
    job.federation.worker_timeout = 2;
    WatchedLeader leader(job);
    std::optional<RunningRelay> relay(std::in_place, leader, "r", RelayOptions{.workers = 1});
    const RelayOptions needs_two{.below = {.listen = relay->listening()}, .workers = 2};
    Crew crew;
    crew.add(leader, blobs(0));
    crew.add(*relay, blobs(1));
    ASSERT_TRUE(leader.reaches(2, 30 + 31));
    crew.add(*relay, blobs(2));
    ASSERT_TRUE(leader.reaches(2, 30 + 31 + 32));
    crew[1].stop();
    crew[2].stop();
    ASSERT_TRUE(leader.reaches(1, 30));
    crew.add(*relay, blobs(3));
    ASSERT_TRUE(leader.reaches(2, 30 + 33));
    relay.emplace(leader, "r", needs_two);
    EXPECT_TRUE(leader.reaches(2, 30 + 33));
}

TEST(Relay, KeepsItsLeaderWaitingWhileItWaitsOutASilentWorker) {
    Job job = small_job(1, 2);
    job.federation.worker_timeout = 2;
    std::vector<std::uint64_t> examples;
    std::promise<void> run_ended;
    std::vector<std::string> log;
    Leader leader(
        job, tcp(),
        {.listen = {any_port},
         .on_round = [&](const RoundReport& report) { examples.push_back(report.examples); },
         .log = [&](const std::string& line) { log.push_back(line); }});
    const RunningRelay relay(leader, "r", {.workers = 2});
    Crew crew;
    crew.add(relay, blobs(1));
    crew.add(relay, blobs(2), {.on_round = [ended = run_ended.get_future().share()](const auto&) {
                 ended.wait_for(std::chrono::seconds(30));
             }});
    leader.run();
    run_ended.set_value();
    EXPECT_THAT(examples, ElementsAre(31, 31));
    EXPECT_THAT(log, testing::Each(testing::Not(HasSubstr(" left"))));
}

TEST(Relay, PassesOnWhyARunFails) {
    Job job = small_job(1);
    job.training.learning_rate = 1e30F;
    Leader leader(job, tcp(), {.listen = {any_port}});
    RunningRelay relay(leader, "r", {.workers = 1});
    Crew crew;
    auto& worker = crew.add(relay, blobs(1));
    EXPECT_THAT(refusal<RunError>([&] { return leader.run(); }), HasSubstr("diverged"));
    EXPECT_THAT(refusal<RunError>([&] { return relay.result.get(); }), HasSubstr("run failed"));
    EXPECT_THAT(refusal<RunError>([&] { return worker.get(); }), HasSubstr("run failed"));
    EXPECT_THAT(refusal([] { Relay(tcp(), {.above = {.listen = {any_port}}}); }),
                HasSubstr("no way to reach its workers"));
}

}  // namespace
}  // namespace fedling::test
