#include <gmock/gmock.h>

#include <fedling/runtime/key.hpp>

#include "helpers/program.hpp"

namespace fedling {
namespace {

using test::run_program;
using testing::HasSubstr;

TEST(Keygen, MakesAFleetAndAWorkerRevokesItAndShowsNoSecret) {
    const test::TempDir folder;
    const std::string fleet = folder / "fleet.key";
    std::string shown;
    for (const std::vector<std::string>& arguments : {
             std::vector<std::string>{"keygen", "--out", fleet},
             {"keygen", "--fleet", fleet, "--name", "pi", "--out", folder / "pi.key"},
             {"keygen", "--fleet", fleet, "--revoke", "old pi"},
         }) {
        const test::Outcome outcome = run_program(arguments);
        ASSERT_EQ(outcome.status, 0) << outcome.errors;
        shown += outcome.output + outcome.errors;
    }
    EXPECT_EQ(Key::load(folder / "pi.key").secret(), Key::load(fleet).for_worker("pi").secret());
    EXPECT_TRUE(Key::load(fleet).revokes("old pi"));
    EXPECT_THAT(shown, testing::Not(testing::ContainsRegex("[0-9a-f]{16}")));
}

TEST(Keygen, RefusesWhatWouldMakeTheWrongKeyOrLoseOne) {
    const test::TempDir folder;
    const std::string fleet = folder / "fleet.key";
    const std::string out = folder / "new.key";
    Key::new_fleet().save(fleet);
    const std::string before = folder.read("fleet.key");
    const std::pair<std::vector<std::string>, const char*> cases[] = {
        {{"keygen"}, "--out is required"},
        {{"keygen", "--out", fleet}, "never overwritten"},
        {{"keygen", "--out", out, "--name", "pi"}, "--fleet"},
        {{"keygen", "--out", out, "--fleet", fleet}, "--name"},
        {{"keygen", "--out", out, "--fleet", fleet, "--name", ""}, "name"},
    };
    for (const auto& [arguments, message] : cases) {
        const test::Outcome outcome = run_program(arguments);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.errors, HasSubstr(message));
    }
    EXPECT_EQ(folder.read("fleet.key"), before);
    EXPECT_FALSE(folder.has("new.key"));
}

}  // namespace
}  // namespace fedling
