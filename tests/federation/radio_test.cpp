// The channel, energy, the attacker, and `compare`.

#include <bit>
#include <cmath>
#include <filesystem>
#include <numbers>

#include <gmock/gmock.h>

#include <fedling/job/base.hpp>
#include <fedling/lab/compare.hpp>
#include <fedling/lab/radio.hpp>
#include <fedling/lab/simulate.hpp>

#include "federation/crew.hpp"
#include "helpers/refusal.hpp"
#include "helpers/temp_dir.hpp"
#include "lab/central.hpp"
#include "lab/simulation.hpp"

namespace fedling::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

double normal(Random& random) {
    return std::sqrt(-2 * std::log(1 - random.uniform())) *
           std::cos(2 * std::numbers::pi * random.uniform());
}

/// z' = f z + n, one symbol at a time, with z = 1.
double literal_error_rate(const JobChannel& channel, int symbols) {
    Random random(1);
    const double deviation = std::sqrt(0.5 / std::pow(10, *channel.snr_db / 10));
    int errors = 0;
    for (int symbol = 0; symbol < symbols; ++symbol) {
        const double fade = channel.fading == Fading::none
                                ? 1
                                : std::hypot(normal(random), normal(random)) / std::sqrt(2.0);
        errors += fade + deviation * normal(random) < 0 ? 1 : 0;
    }
    return static_cast<double>(errors) / symbols;
}

TEST(Radio, MatchesTheClosedFormsOfBpsk) {
    struct Case {
        Fading fading;
        double snr_db;
        double rate;  // Q(sqrt(2 s)), or (1 - sqrt(s / (1 + s))) / 2.
    };
    for (const Case& known : {Case{Fading::none, -5, 0.21323},
                              {Fading::none, 0, 0.078650},
                              {Fading::none, 4, 0.012501},
                              {Fading::none, 8, 1.9091e-4},
                              {Fading::rayleigh, 0, 0.14645},
                              {Fading::rayleigh, 10, 0.023269},
                              {Fading::rayleigh, 20, 2.4814e-3},
                              {Fading::rayleigh, 30, 2.4981e-4}}) {
        SCOPED_TRACE(known.snr_db);
        const JobChannel channel{known.snr_db, known.fading, ChannelMode::errors, 20};
        EXPECT_NEAR(bit_error_rate(channel) / known.rate, 1, 1e-4);

        Radio radio(channel, 1);
        std::vector<std::uint64_t> words(1 << 14);
        double bits = 0;
        double errors = 0;
        for (; errors < 2e5; bits += 64 * static_cast<double>(words.size())) {
            errors += static_cast<double>(radio.send(std::as_writable_bytes(std::span(words))));
        }
        EXPECT_NEAR(errors / bits / known.rate, 1, 0.03);
        if (known.rate > 0.01) {
            EXPECT_NEAR(literal_error_rate(channel, 400'000) / known.rate, 1, 0.05);
        }
    }
}

TEST(Radio, FlipsTheBitsThatItCountsHoweverTheStreamIsCut) {
    const JobChannel channel{.snr_db = 3};
    std::vector<std::uint8_t> whole(5000);
    std::vector<std::uint8_t> pieces = whole;
    const std::uint64_t errors = Radio(channel, 2).send(std::as_writable_bytes(std::span(whole)));
    Radio radio(channel, 2);
    for (std::size_t first = 0; first < pieces.size(); first += 50) {
        radio.send(std::as_writable_bytes(std::span(pieces).subspan(first, 50)));
    }
    EXPECT_EQ(pieces, whole);
    std::uint64_t ones = 0;
    for (const std::uint8_t byte : whole) ones += std::popcount(byte);
    EXPECT_EQ(ones, errors);
}

TEST(Energy, FollowsShannonsCapacity) {
    // log2(101), and e^0.01 E1(0.01) / ln 2.
    EXPECT_NEAR(capacity({20, Fading::none}, 1), 6.65821, 1e-5);
    EXPECT_NEAR(capacity({20, Fading::rayleigh}, 1), 5.88405, 1e-3);
    EXPECT_DOUBLE_EQ(transmission_joules(3000, {0, Fading::none}, {0.5, 1000}), 1.5);
}

TEST(Energy, IsMeasuredOnlyWhereAPackagesCounterMoves) {
    const TempDir sys;
    for (const std::string zone : {"intel-rapl:0", "intel-rapl:0:0", "intel-rapl-mmio:0"}) {
        std::filesystem::create_directory(sys / zone);
        sys.write(zone + "/name", zone == "intel-rapl:0:0" ? "core\n" : "package-0\n");
        sys.write(zone + "/max_energy_range_uj", "10000000\n");
        sys.write(zone + "/energy_uj", "9000000\n");
    }
    EnergyCounter counter(sys / "");
    ComputationMeter meter(counter);
    static_cast<void>(literal_error_rate({.snr_db = 0}, 200'000));
    meter.charge(ComputationMeter::Party::device);
    const Computation estimate = meter.total({.cpu_watts = 7});
    EXPECT_EQ(estimate.source(), "estimated");
    EXPECT_GT(estimate.device_seconds, 0);
    EXPECT_DOUBLE_EQ(estimate.device_joules, 7 * estimate.device_seconds);

    for (const std::string zone : {"intel-rapl:0", "intel-rapl:0:0", "intel-rapl-mmio:0"}) {
        sys.write(zone + "/energy_uj", "2000000\n");
    }
    EXPECT_EQ(counter.joules(), 3);
    const Computation measured = meter.total({});
    EXPECT_EQ(measured.source(), "measured");
    EXPECT_LE(measured.device_joules, 3);
    EXPECT_GT(measured.device_joules, 0);
    EXPECT_EQ(measured.leader_joules, 0);
    EXPECT_FALSE(EnergyCounter(sys / "absent").joules());
}

TEST(Attacker, RecoversWhatIsThereAndNothingElse) {
    Random random(3);
    Intercepts squared{.rows = 1000};
    Intercepts unrelated = squared;
    for (std::uint32_t row = 0; row < squared.rows; ++row) {
        const float seen = 2 * random.uniform() - 1;
        squared.seen.push_back(seen);
        squared.secrets.push_back(50 * seen * seen);
        unrelated.seen.push_back(seen);
        unrelated.secrets.push_back(50 * random.uniform());
    }
    const Reconstruction found = attack(squared, 1);
    EXPECT_EQ(found.held_out_rows, 200U);
    EXPECT_LT(found.error, found.error_of_mean / 100);
    const Reconstruction guessed = attack(unrelated, 1);
    EXPECT_NEAR(guessed.error_of_mean, 1.0 / 12, 0.015);
    EXPECT_NEAR(guessed.error / guessed.error_of_mean, 1, 0.05);
    EXPECT_THAT(refusal([] { return attack({.rows = 2, .seen = {1, 2}, .secrets = {1, 2}}, 1); }),
                HasSubstr("at least 10"));
}

Job radio_job(std::uint8_t cut, JobChannel channel) {
    Job job = small_job(2, 3);
    job.federation.codec = CodecType::int8;
    job.federation.split = {cut, CodecType::int8};
    job.channel = channel;
    return job;
}

struct OverTheAir {
    explicit OverTheAir(const Job& job) {
        Air air(job);
        parameters =
            simulate_over(air, job, {{blobs(1)}, {blobs(2)}}, {}, {}).model.contents().parameters;
        costs = air.costs();
    }

    std::vector<float> parameters;
    Costs costs;
};

TEST(Channel, DamagesOnlyValuesOrMakesTheLinkPay) {
    for (std::uint8_t cut = 0; cut < 2; ++cut) {
        const Model perfect = simulate(radio_job(cut, {}), {blobs(1), blobs(2)}, {}).model;
        const OverTheAir clear(radio_job(cut, {.snr_db = 100}));
        const OverTheAir noisy(radio_job(cut, {.snr_db = 0}));
        EXPECT_EQ(clear.parameters, perfect.contents().parameters);
        EXPECT_NE(noisy.parameters, clear.parameters);
        EXPECT_EQ(noisy.costs.bits_up, clear.costs.bits_up);
        // Each round, two workers' weights and, both ways, 8 activations for each of 63 rows.
        EXPECT_EQ(noisy.costs.exposed_bits, 8U * 3 * (cut == 0 ? 2 * 51 : 2 * 24 + 2 * 8 * 63));

        const OverTheAir easy(radio_job(cut, {100, Fading::rayleigh, ChannelMode::retransmit}));
        const OverTheAir hard(radio_job(cut, {7, Fading::rayleigh, ChannelMode::retransmit}));
        EXPECT_EQ(hard.parameters, clear.parameters);
        EXPECT_GT(easy.costs.bits_up, clear.costs.bits_up);
        EXPECT_GT(hard.costs.bits_up, easy.costs.bits_up * 3 / 2);
    }
}

TEST(Channel, ExplainsWhatCannotGetThrough) {
    Job job = radio_job(0, {-10, Fading::none, ChannelMode::retransmit});
    EXPECT_THAT(refusal<RunError>([&] { return simulate(job, blobs(1)); }),
                HasSubstr("hardly a packet"));
    job.channel.mode = ChannelMode::errors;
    job.federation.codec = CodecType::float32;
    EXPECT_THAT(refusal<RunError>([&] { return simulate(job, blobs(1)); }),
                HasSubstr("one wrong bit"));
    job.federation.codec = CodecType::compact;
    EXPECT_THAT(refusal([&] { return simulate(job, blobs(1)); }), HasSubstr("is compact"));
}

TEST(Central, SendsWholeNumbersExactlyInFewBits) {
    Job job = radio_job(0, {.snr_db = 100});
    std::vector<float> features;
    std::vector<std::string> labels;
    for (int row = 0; row < 40; ++row) {
        features.insert(features.end(), {static_cast<float>(row - 7), static_cast<float>(row % 3)});
        labels.emplace_back(1, "cab"[row % 3]);
    }
    const Dataset rows = make_dataset(40, features, labels);
    Air air(job);
    EXPECT_EQ(train_centrally(air, job, {rows}).model.contents(),
              train(job, rows).model.contents());
    EXPECT_EQ(air.costs().exposed_bits, 40U * (6 + 2));
}

TEST(Compare, ChoosesTheCutAfterTheFirstBlock) {
    EXPECT_EQ(default_cut({{8, 8, 1}, {conv2d(2, 3), max_pool2d(), flatten(), dense(4), dense(2)}}),
              3);
    EXPECT_EQ(default_cut({{4}, {dropout(0.5F), dense(4), dense(4), dense(2)}}), 2);
    EXPECT_EQ(default_cut({{4}, {dropout(0.5F), dense(2)}}), 0);
}

TEST(Compare, RunsEveryModeAndKeepsAnEarlierRunsFiles) {
    const TempDir directory;
    const CompareOptions options{
        .snrs_db = {30, -10}, .repeats = 1, .out = directory / "c", .threads = 2};
    Job job = small_job(2, 20);
    job.channel.mode = ChannelMode::retransmit;
    const Comparison comparison = compare(job, blobs(6), options);
    ASSERT_EQ(comparison.trials.size(), 6U);
    for (const Trial& trial : comparison.trials) {
        SCOPED_TRACE(name_of(trial.mode));
        ASSERT_EQ(trial.test.has_value(), trial.snr_db == 30);
        if (!trial.test) continue;
        EXPECT_EQ(trial.test->accuracy, 1);
        const double left = trial.attack->error / trial.attack->error_of_mean;
        EXPECT_EQ(left < 0.1, trial.mode != Mode::federated) << left;
    }
    EXPECT_THAT(comparison.notes, ElementsAre(HasSubstr("no data.test")));
    EXPECT_THAT(directory.read("c/comparison.csv"), HasSubstr("\n30,split,1,0,1,,"));
    EXPECT_THAT(directory.read("c/runs.csv"), HasSubstr("hardly a packet"));
    EXPECT_THAT(directory.read("c/report.html"), HasSubstr("guessing the mean"));
    EXPECT_THAT(refusal([&] { return compare(job, blobs(6), options); }), HasSubstr("--overwrite"));
}

TEST(Compare, TakesAJobThatStartsFromAFrozenModel) {
    const TempDir directory;
    train(small_job(), blobs(1)).model.save(directory / "base.safetensors");
    Job head = small_job(2, 10);
    head.model = {.layers = {dense(4, Activation::tanh), dense(3, Activation::softmax)}};
    const Job job = start_from({.file = directory / "base.safetensors", .drop = 1}, head);
    const Comparison comparison = compare(job, blobs(6), {.snrs_db = {30}, .repeats = 1});
    EXPECT_EQ(comparison.job.federation.split.cut, 2);
    ASSERT_EQ(comparison.trials.size(), 3U);
    for (const Trial& trial : comparison.trials) EXPECT_EQ(trial.test.value().accuracy, 1);
    EXPECT_EQ(comparison.trials[1].costs.exposed_bits, 8U * 10 * 2 * (36 + 15));
}

TEST(Compare, TakesAJobMeantForAFederationWithARareClass) {
    Job job = small_job(2, 2);
    job.model = {.input = {1}, .layers = {dense(2), dense(2, Activation::softmax)}};
    job.federation.balance_classes = true;
    job.federation.held_out = 0.2F;
    job.training.early_stopping.patience = 1;
    const CompareOptions options{.snrs_db = {100}, .repeats = 1, .threads = 1};
    for (std::size_t rare = 0; rare < 6; ++rare) {
        std::vector<std::int64_t> labels(6);
        labels[rare] = 1;
        const Comparison comparison =
            compare(job, make_dataset(6, {0, 1, 2, 3, 4, 5}, labels), options);
        ASSERT_EQ(comparison.trials.size(), 3U);
        for (const Trial& trial : comparison.trials) EXPECT_TRUE(trial.test) << trial.failure;
    }
    const Dataset two = make_dataset(2, {0, 1}, std::vector<std::int64_t>{0, 1});
    EXPECT_THAT(refusal([&] { return compare(job, two, options); }), HasSubstr("too few rows"));
}

TEST(Compare, TakesARegressionThatCannotBeSplit) {
    Job job = small_job(2, 30);
    job.model = {.input = {1}, .layers = {dense(1)}};
    job.training.loss = Loss::mean_squared_error;
    const Dataset rows =
        make_dataset(6, {0, 1.5F, 2, 3, 4, 5}, std::vector<float>{0, 15, 20, 30, 40, 50});
    job.training.epochs = 100;
    const Comparison comparison = compare(job, rows, {.snrs_db = {100}, .repeats = 1});
    ASSERT_EQ(comparison.trials.size(), 2U);
    for (const Trial& trial : comparison.trials) EXPECT_LT(*trial.test->rmse, 1);
    EXPECT_THAT(comparison.means().csv(), HasSubstr("test_rmse"));
    EXPECT_THAT(refusal([&] { return compare(job, rows, {.snrs_db = {NAN}}); }),
                HasSubstr("snr_db"));
}

}  // namespace
}  // namespace fedling::test
