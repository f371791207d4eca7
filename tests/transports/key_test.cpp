#include <fstream>

#include <fedling/support/files.hpp>

#include "helpers/temp_dir.hpp"
#include "transports/test_node.hpp"

namespace fedling::test {
namespace {

using std::filesystem::perms;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::string fixture(const std::string& name) {
    return read_file(FEDLING_SOURCE_DIR "/tests/transports/fixtures/" + name, 1000);
}

struct Keys : ::testing::Test {
    TempDir directory;
    std::filesystem::path file = directory / "fleet.key";
};

TEST_F(Keys, VersionOneFilesOpenAndAreWhatIsWritten) {
    const Key fleet = Key::parse(fixture("fleet-v1.key"), "fleet");
    const Key worker = Key::parse(fixture("worker-v1.key"), "worker");
    EXPECT_THAT(fleet.revoked(), ElementsAre("lost board"));
    EXPECT_EQ(worker.name(), "board-7");
    EXPECT_EQ(fleet.for_worker("board-7").secret(), worker.secret());

    fleet.save(file);
    worker.save(directory / "worker.key");
    EXPECT_EQ(read_file(file, 1000), fixture("fleet-v1.key"));
    EXPECT_EQ(read_file(directory / "worker.key", 1000), fixture("worker-v1.key"));
}

TEST_F(Keys, FilesArePrivateAndNeverOverwritten) {
    const Key fleet = Key::new_fleet();
    fleet.save(file);
    EXPECT_EQ(std::filesystem::status(file).permissions(), perms::owner_read | perms::owner_write);
    EXPECT_THAT(refusal([&] { Key::new_fleet().save(file); }), HasSubstr("never overwritten"));
    EXPECT_EQ(Key::load(file).secret(), fleet.secret());
    EXPECT_NE(Key::new_fleet().secret(), fleet.secret());

    std::filesystem::permissions(file, perms::others_read, std::filesystem::perm_options::add);
    EXPECT_THAT(refusal([&] { return Key::load(file); }), HasSubstr("chmod 600"));
}

TEST_F(Keys, AFileThatAnEditorHasSavedGivesTheSameKey) {
    const std::string secret = fixture("fleet-v1.key").substr(27, 64);
    const Key key = Key::parse("\xEF\xBB\xBF# the lab\r\nfedling-key 1 \r\n\r\nfleet\r\n secret\t" +
                                   secret + "\r\nrevoked  lost board ",
                               "fleet");
    EXPECT_EQ(key.secret(), Key::parse(fixture("fleet-v1.key"), "fleet").secret());
    EXPECT_THAT(key.revoked(), ElementsAre("lost board"));
}

TEST_F(Keys, DamageIsNamedWithoutShowingTheSecret) {
    const std::string digits(64, 'a');
    const std::pair<std::string, const char*> cases[] = {
        {"", "not a Fedling key file"},
        {digits, "not a Fedling key file"},
        {"fedling-key 2\nanything", "version 2"},
        {"fedling-key " + digits, "line 1"},
        {"fedling-key 1\nsecret " + digits, "line 2"},
        {"fedling-key 1\nworker\nsecret " + digits, "line 2"},
        {"fedling-key 1\nfleet\nsecret " + digits.substr(2), "line 3"},
        {"fedling-key 1\nfleet\nsecret " + digits + "aa", "line 3"},
        {"fedling-key 1\nfleet\nsecret " + digits + "\nrevoke pi", "line 4"},
        {"fedling-key 1\nworker pi\nsecret " + digits + "\nrevoked pi", "line 4"},
    };
    for (const auto& test : cases) {
        EXPECT_THAT(refusal([&] { return Key::parse(test.first, "my.key"); }),
                    AllOf(HasSubstr("my.key"), HasSubstr(test.second), Not(HasSubstr("aaaa"))));
    }
}

TEST_F(Keys, RevokedNamesAreKeptWithTheFleetAndGetNoNewKey) {
    Key::new_fleet().save(file);
    std::ofstream(file, std::ios::app) << "revoked by hand";
    EXPECT_TRUE(Key::revoke(file, "pi"));
    EXPECT_FALSE(Key::revoke(file, "pi"));
    const Key fleet = Key::load(file);
    EXPECT_THAT(fleet.revoked(), ElementsAre("by hand", "pi"));
    EXPECT_THAT(refusal([&] { return fleet.for_worker("pi"); }), HasSubstr("is revoked"));
}

TEST_F(Keys, BadNamesAndTheWrongKindOfKeyAreRefused) {
    const Key fleet = Key::new_fleet();
    for (const std::string& name : {std::string(), std::string(65, 'n'), std::string("a\nfleet"),
                                    std::string("pi "), std::string("\xFF")}) {
        EXPECT_THAT(refusal([&] { return fleet.for_worker(name); }),
                    HasSubstr("cannot be a worker's name"));
    }
    EventLoop loop;
    const Key worker = fleet.for_worker("pi");
    EXPECT_THAT(refusal([&] { const TestNode node(loop, {.role = Role::leader, .key = worker}); }),
                HasSubstr("not of a fleet"));
    EXPECT_THAT(refusal([&] { const TestNode node(loop, {.role = Role::worker, .key = fleet}); }),
                HasSubstr("only the leader should hold"));
}

}  // namespace
}  // namespace fedling::test
