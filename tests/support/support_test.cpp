#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>
#include <thread>

#include <gmock/gmock.h>

#include <fedling/support/files.hpp>
#include <fedling/support/model_fault.hpp>
#include <fedling/support/record.hpp>
#include <fedling/support/text.hpp>
#include <fedling/support/thread_pool.hpp>

#include "helpers/refusal.hpp"
#include "helpers/temp_dir.hpp"

namespace fedling {
namespace {

using namespace std::string_literals;
using test::refusal;
using testing::HasSubstr;

TEST(Files, ReadsUpToTheLimit) {
    const test::TempDir folder;
    const std::string path = folder.write("five", "12345");
    EXPECT_EQ(read_file(path, 5), "12345");
    EXPECT_THAT(refusal([&] { return read_file(path, 4); }), HasSubstr("larger than 4 bytes"));
    EXPECT_THAT(refusal([&] { return read_file("/dev/zero", 9000); }), HasSubstr("larger than"));
    EXPECT_THAT(refusal([&] { return read_file(folder / "none", 5); }),
                HasSubstr("none: cannot be read"));
}

TEST(Files, UnpacksGzipAndNoticesDamage) {
    const std::string packed =
        "\x1F\x8B\x08\x00\x00\x00\x00\x00\x02\x03\x4B\x4C"
        "\x24\x15\x00\x00\x7D\xBA\xD7\x47\x32\x00\x00\x00"s;
    EXPECT_EQ(gunzip(packed, "f", 100), std::string(50, 'a'));
    EXPECT_EQ(gunzip(packed + packed + "\0\0"s, "f", 100), std::string(100, 'a'));
    EXPECT_EQ(gunzip(packed + packed + packed, "f", 1000), std::string(150, 'a'));
    EXPECT_EQ(gunzip("plain", "f", 100), "plain");
    EXPECT_THAT(refusal([&] { return gunzip(packed, "f", 49); }), HasSubstr("more than 49 bytes"));
    for (std::size_t size = 2; size < packed.size(); ++size) {
        EXPECT_THAT(refusal([&] { return gunzip(packed.substr(0, size), "f", 100); }),
                    HasSubstr("cut short"));
    }
    std::string damaged = packed;
    damaged[damaged.size() - 5] ^= 1;
    EXPECT_THAT(refusal([&] { return gunzip(damaged, "f", 100); }), HasSubstr("damaged"));
}

TEST(Files, AWriteThatRunsOutOfSpaceKeepsTheEarlierFile) {
    const test::TempDir folder;
    replace_file(folder / "file", bytes_of("earlier"));

    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{.rlim_cur = 100, .rlim_max = usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    const std::string message =
        refusal<RunError>([&] { replace_file(folder / "file", bytes_of(std::string(200, 'x'))); });
    setrlimit(RLIMIT_FSIZE, &usual);
    std::signal(SIGXFSZ, handler);

    EXPECT_THAT(message, HasSubstr("cannot be written"));
    EXPECT_EQ(folder.read("file"), "earlier");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / ""), {}), 1);
}

TEST(ThreadPool, RunsEachTaskOnceWhetherAwakeAsleepOrNested) {
    ThreadPool pool(4);
    std::vector<int> runs(17);
    for (int call = 1; call <= 3000; ++call) {
        if (call % 500 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
        pool.for_each(runs.size(), [&](std::size_t index) {
            pool.for_each(2, [&](std::size_t /*inner*/) { ++runs[index]; });
        });
        ASSERT_THAT(runs, testing::Each(2 * call));
    }
}

TEST(ThreadPool, RunsTasksSideBySide) {
    ThreadPool pool(3);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    std::atomic<std::size_t> arrived = 0;
    pool.for_each(pool.threads(), [&](std::size_t /*index*/) {
        for (++arrived; arrived < 3;) std::this_thread::yield();
    });
    EXPECT_EQ(arrived, 3);
}

TEST(Text, SuggestsOnlyANameThatIsNear) {
    const std::vector<std::string> known{"epochs", "batch_size", "learning_rate", "loss"};
    EXPECT_EQ(suggestion("epoch", known), R"(did you mean "epochs"?)");
    EXPECT_EQ(suggestion("Batch", known), R"(did you mean "batch_size"?)");
    EXPECT_EQ(suggestion("learningRate", known), R"(did you mean "learning_rate"?)");
    EXPECT_THAT(suggestion("colour", known), testing::StartsWith(R"(use one of "epochs")"));
}

TEST(Text, WordsEveryModelFault) {
    for (int code = 0; code <= static_cast<int>(ModelFault::Code::out_of_memory); ++code) {
        const Diagnosis words = describe({static_cast<ModelFault::Code>(code)});
        EXPECT_FALSE(words.place.empty() || words.cause.empty() || words.fix.empty()) << code;
    }
}

TEST(Record, WritesValidJsonForAnyValue) {
    const Record record{{"a\"", "x\n\xFF"},
                        {"nan", std::nan("")},
                        {"rate", 0.1F},
                        {"list", std::vector{1, 2}},
                        {"yes", true}};
    EXPECT_EQ(record.json(),
              "{\"a\\\"\": \"x\\n\uFFFD\", \"nan\": null, \"rate\": 0.1, \"list\": [1, 2], "
              "\"yes\": true}");
}

}  // namespace
}  // namespace fedling
