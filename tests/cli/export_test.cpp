#include <filesystem>

#include <gmock/gmock.h>

#include "helpers/program.hpp"

namespace fedling::test {
namespace {

using testing::HasSubstr;

constexpr const char* job = FEDLING_SOURCE_DIR "/examples/jobs/digits_small.json";

TEST(Export, KeepsAKeysHeaderPrivateEvenOverAPublicFile) {
    const TempDir folder;
    const std::string header = folder.write("key.h", "old");
    ASSERT_EQ(run_program({"keygen", "--out", folder / "fleet.key"}).status, 0);
    const Outcome outcome = run_program(
        {"export", folder / "fleet.key", "--format", "c", "--out", header, "--overwrite"});
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    using std::filesystem::perms;
    EXPECT_EQ(std::filesystem::status(header).permissions(),
              perms::owner_read | perms::owner_write);
    EXPECT_THAT(folder.read("key.h"), HasSubstr("fedling_key key = {"));
}

TEST(Export, RefusesBadInputAndWritesNothing) {
    const TempDir folder;
    const std::string taken = folder.write("taken.h", "mine");
    const std::string out = folder / "out.h";
    const std::pair<std::vector<std::string>, std::string> cases[]{
        {{"export", job, "--format", "c", "--out", taken}, "--overwrite"},
        {{"export", job, "--format", "c", "--out", folder / "job.json"}, "end its name in .h"},
        {{"export", job, "--format", "c", "--out", out, "--name", "a;b"}, "constant in C"},
        {{"export", job, "--format", "c", "--out", out, "--set", "federation.strategy=median"},
         "lead it from a PC"},
        {{"export", job, "--format", "c", "--out", out, "--set", "federation.balance_classes=true"},
         "balance_classes: is not applied"},
        {{"export", taken, "--format", "c", "--out", out}, "safetensors"},
        {{"export-data", job, "--shard", "4/4", "--out", out}, "4/4"},
        {{"export-data", job, "--test", "--set", "data.test=null", "--out", out}, "add a test set"},
    };
    for (const auto& [arguments, message] : cases) {
        const Outcome outcome = run_program(arguments);
        EXPECT_EQ(outcome.status, 2) << message;
        EXPECT_THAT(outcome.errors, HasSubstr(message));
    }
    EXPECT_EQ(folder.read("taken.h"), "mine");
    EXPECT_FALSE(folder.has("out.h"));
}

}  // namespace
}  // namespace fedling::test
