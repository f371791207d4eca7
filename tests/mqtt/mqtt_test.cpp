// The real program, through a real mosquitto on loopback.

#include <netinet/in.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>
#include <optional>

#include <gmock/gmock.h>

#include "federation/processes.hpp"

namespace fedling::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string free_port() {
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(probe, reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size);
    close(probe);
    return std::to_string(ntohs(address.sin_port));
}

class Mqtt : public Processes {
protected:
    void SetUp() override {
        if (!std::filesystem::exists(MOSQUITTO) || !std::filesystem::exists(OPENSSL)) {
            GTEST_SKIP() << "needs the packages mosquitto and openssl";
        }
    }

    void start_broker(const std::string& settings = "allow_anonymous true\n") {
        const std::string user = getpwuid(getuid())->pw_name;  // Or root would become "mosquitto".
        const std::string file = directory.write(
            "broker.conf", "user " + user + "\nlistener " + port + " 127.0.0.1\n" + settings);
        broker.emplace(MOSQUITTO, Words{"-c", file});
        broker->wait_for(" running");
    }

    void start_guarded_broker() {
        for (const std::string name : {"broker", "stranger"}) {
            Program openssl(
                OPENSSL,
                {"req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                 "-subj", "/CN=" + name, "-addext", "subjectAltName=DNS:localhost", "-keyout",
                 directory / (name + ".secret"), "-out", directory / (name + ".crt")});
            ASSERT_EQ(openssl.wait().status, 0);
        }
        Program passwd(MOSQUITTO_PASSWD,
                       {"-c", "-b", directory / "users", "garden", "s3cret word"});
        ASSERT_EQ(passwd.wait().status, 0);
        start_broker("password_file " + directory / "users" + "\ncertfile " +
                     directory / "broker.crt" + "\nkeyfile " + directory / "broker.secret" + "\n");
    }

    [[nodiscard]] std::string guarded_url(const std::string& password,
                                          const std::string& host = "localhost",
                                          const std::string& authority = "broker.crt") const {
        return "mqtts://" + host + ":" + port + "/garden?user=garden&ca=" + directory / authority +
               "&password_file=" + directory.write("password", password);
    }

    void start_keyed_workers(const std::string& address) {
        for (int index = 0; index < worker_count; ++index) {
            workers.emplace_back(worker(index, address) + key("worker-" + std::to_string(index)));
        }
    }

    void expect_refusal(const std::string& address, const std::string& cause) {
        const Outcome outcome = run_program(worker(0, address) + key("worker-0"));
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.errors, HasSubstr(cause));
        EXPECT_THAT(outcome.errors, Not(HasSubstr("s3cret")));
    }

    const std::string port = free_port();
    const std::string url = "mqtt://127.0.0.1:" + port + "/fedling/garden";
    std::optional<Program> broker;
};

TEST_F(Mqtt, ARunWaitsForItsBrokerAndSurvivesARestartOfIt) {
    Program leading(leader(url) + key() + rounds(40));
    start_keyed_workers(url);
    leading.wait_for("no broker");
    start_broker();
    leading.wait_for("round 5/");
    broker->kill();
    broker->wait();
    ASSERT_LT(rounds_logged(), 40);
    start_broker();
    expect_same_as_simulation(leading, rounds(40));
}

TEST_F(Mqtt, LogsInOverTls) {
    start_guarded_broker();
    const std::string address = guarded_url(
        "\xEF\xBB\xBF"
        "s3cret word\r\n");
    Program leading(leader(address) + key());
    start_keyed_workers(address);
    expect_same_as_simulation(leading);
}

TEST_F(Mqtt, NamesAWrongLoginOrCertificate) {
    start_guarded_broker();
    expect_refusal(guarded_url("s3cret"), "not authorised");
    expect_refusal(guarded_url("s3cret word", "localhost", "stranger.crt"),
                   "certificate verify failed");
    expect_refusal(guarded_url("s3cret word", "127.0.0.1"), "host name verification failed");
    const std::string system_authorities = "mqtts://localhost:" + port + "/garden";
    expect_refusal(system_authorities, "certificate verify failed");
}

TEST_F(Mqtt, RefusesBadUrlsBeforeDialling) {
    const std::string login = "?user=a&password_file=" + directory.write("password", "s3cret");
    expect_refusal("mqtt://127.0.0.1:" + port, "does not name a broker and a topic");
    expect_refusal(url + "/+", "wildcard");
    expect_refusal(url + "?ca=" + job, "does not use TLS");
    expect_refusal("mqtt://127.0.0.2:" + port + "/garden" + login, "password in clear");
    expect_refusal("mqtt://a:s3cret@127.0.0.1/garden", "password_file=FILE");
    EXPECT_THAT(run_program(worker(0, url)).errors, HasSubstr("fedling keygen"));
}

}  // namespace
}  // namespace fedling::test
