#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include <gmock/gmock.h>

#include <fedling/report/run_report.hpp>
#include <fedling/report/web_server.hpp>
#include <fedling/runtime/event_loop.hpp>

#include "helpers/refusal.hpp"
#include "helpers/temp_dir.hpp"

namespace fedling::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST(Confusion, ScoresEachClassAndLeavesOutWhatIsUndefined) {
    Confusion confusion({"a", "b", "never predicted", "absent"});
    const std::pair<int, int> pairs[]{{0, 0}, {0, 0}, {0, 0}, {0, 1}, {1, 1}, {1, 0}, {2, 0}};
    for (const auto& [actual, predicted] : pairs) confusion.add(actual, predicted);
    const auto scores = confusion.scores();
    EXPECT_EQ(scores[0].rows, 4U);
    EXPECT_DOUBLE_EQ(*scores[0].precision, 0.6);
    EXPECT_DOUBLE_EQ(*scores[0].recall, 0.75);
    EXPECT_DOUBLE_EQ(*scores[0].f1, 2 * 0.6 * 0.75 / 1.35);
    EXPECT_FALSE(scores[2].precision);
    EXPECT_EQ(scores[2].f1, 0);
    EXPECT_FALSE(scores[3].f1);
}

TEST(Residuals, GiveTheErrorsOfEachTarget) {
    Residuals residuals({"y"}, 2);
    residuals.add(std::vector{0.0F}, std::vector{1.0F});
    residuals.add(std::vector{20.0F}, std::vector{13.0F});
    Page page("");
    residuals.add_to(page);
    EXPECT_THAT(page.json(), HasSubstr(R"("x": [1, 13], "y": [-1, 7])"));
    EXPECT_THAT(page.json(), HasSubstr(R"(["y", 5, 4, 3, 7, 0.75])"));
}

TEST(Sheet, AsCsvRunsNoFormula) {
    const Sheet sheet{
        .columns = {{"Held-out name"}, {"Time", Unit::seconds}},
        .rows = {{"=1+1", 0.5}, {" @a,\"b\"", {}}, {"-2.5", -2}, {"-2+3", 1}, {"\t+1\n", 1}}};
    EXPECT_EQ(sheet.csv(), R"(held_out_name,time_seconds
'=1+1,0.5
"' @a,""b""",
-2.5,-2
'-2+3,1
\x09+1\x0a,1
)");
}

TEST(Page, StaysSmallAndKeepsMarkedRowsAndTheEndsOfCurves) {
    Sheet sheet{.columns = {{"Name"}}, .marked = {9999}};
    Series series;
    for (int row = 0; row < 10'000; ++row) sheet.rows.push_back({"w" + std::to_string(row)});
    for (int step = 1; step <= 98'765; ++step) series.x.push_back(step);
    series.y = series.x;
    const std::string json = Page("").add(sheet).add(Chart{.series = {series}}).json();
    EXPECT_LT(json.size(), 30'000U);
    EXPECT_THAT(json, HasSubstr(R"(["w999"], ["w9999"]], "marked": [1000])"));
    EXPECT_THAT(json, HasSubstr("1001 of the 10000 rows"));
    EXPECT_THAT(json, HasSubstr(R"(98765], "y": [1, )"));
}

TEST(RunHistory, PassesOverATornLineButNoDamagedOne) {
    const TempDir run;
    const std::string first = R"({"round": 1, "held_out_loss": 2, "list": [{"round": 7}]})"
                              "\n";
    run.write("metrics.jsonl", first + R"({"round": 2, "held)");
    const RunHistory history = RunHistory::load(run / "");
    EXPECT_THAT(history.curve("round").values, ElementsAre(1));
    EXPECT_THAT(history.curve("held_out_loss").steps, ElementsAre(0));
    EXPECT_FALSE(history.is_finished());
    run.write("summary.json", R"({"held_out_loss": 1.5})");
    EXPECT_THAT(RunHistory::load(run / "").curve("held_out_loss").values, ElementsAre(2, 1.5));

    for (const char* line : {"[1]\n", "7\n", "{\"round\n"}) {
        run.write("metrics.jsonl", first + line);
        EXPECT_THAT(refusal([&] { return RunHistory::load(run / ""); }), HasSubstr("line 2"));
    }
    const std::vector<std::filesystem::path> nothing{run / "absent"};
    EXPECT_THAT(refusal([&] { return overlay_page(nothing); }), HasSubstr("has no metrics.jsonl"));
}

/// The whole answer of the server on this port of 127.0.0.1.
std::string ask(std::uint16_t port, const std::string& request) {
    const int socket = ::socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    ::send(socket, request.data(), request.size(), MSG_NOSIGNAL);
    ::shutdown(socket, SHUT_WR);
    std::string answer(4096, '\0');
    answer.resize(std::max<ssize_t>(::recv(socket, answer.data(), answer.size(), MSG_WAITALL), 0));
    ::close(socket);
    return answer;
}

TEST(WebServer, AnswersOnlyItsOwnPages) {
    EventLoop loop;
    WebServer server(loop.context(), 0);
    const auto port =
        static_cast<std::uint16_t>(std::stoi(server.url().substr(server.url().rfind(':') + 1)));
    EXPECT_THAT(refusal([&] { return WebServer(loop.context(), port).url(); }),
                HasSubstr("another port"));
    std::vector<std::string> posts;
    server.get("/", "secret", media::text);
    server.post("/press", [&](const WebRequest& request) {
        if (request.body.empty()) throw InputError({.cause = "no button"});
        posts.push_back(std::string(request.query) + ' ' + std::string(request.body));
        return WebResponse{};
    });
    std::jthread thread([&] { loop.run(); });

    const std::string post = "POST /press?a=1 HTTP/1.1\r\nHost: localhost:9\r\n";
    const std::string own = post + "Origin: http://localhost:9\r\n";
    const std::string body = "Content-Length: 1\r\n\r\nA";
    const std::pair<std::string, const char*> cases[]{
        {"GET / HTTP/1.1\r\nHost: 127.0.0.1:9\r\n\r\n", "200"},
        {"GET / HTTP/1.1\r\nHost: localhost.example:9\r\n\r\n", "403"},
        {"GET / HTTP/1.0\r\n\r\n", "403"},
        {"GET /press HTTP/1.1\r\nHost: localhost\r\n\r\n", "405"},
        {"GET /other HTTP/1.1\r\nHost: localhost\r\n\r\n", "404"},
        {own + body, "200"},
        {post + body, "403"},
        {post + "Origin: null\r\n" + body, "403"},
        {post + "Origin: http://localhost:8\r\n" + body, "403"},
        {own + "\r\n", "400"},
        {own + "Content-Length: 65537\r\n\r\n", "413"},
        {"hello\r\n\r\n", "400"}};
    for (const auto& [request, status] : cases) {
        const std::string answer = ask(port, request);
        EXPECT_THAT(answer, StartsWith(std::string("HTTP/1.1 ") + status)) << request;
        EXPECT_THAT(answer, HasSubstr("frame-ancestors 'none'"));
        EXPECT_THAT(answer, Not(HasSubstr("Access-Control")));
        EXPECT_EQ(answer.ends_with("secret"), request == cases[0].first);
    }
    loop.stop();
    thread.join();
    EXPECT_THAT(posts, ElementsAre("a=1 A"));
}

}  // namespace
}  // namespace fedling::test
