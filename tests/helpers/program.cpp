#include "helpers/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>
#include <system_error>
#include <thread>
#include <utility>

namespace fedling::test {
namespace {

bool poll_until(std::chrono::milliseconds limit, const auto& is_done) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    // A long wait should leave the processor to the program that is waited for.
    for (int polls = 0; !is_done(); ++polls) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(polls < 200 ? 2 : 50));
    }
    return true;
}

}  // namespace

Program::Program(std::vector<std::string> arguments)
    : Program(FEDLING_PROGRAM_PATH, std::move(arguments)) {}

Program::Program(const std::string& executable, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), executable);
    std::vector<char*> pointers(arguments.size() + 1);
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        pointers[index] = arguments[index].data();
    }
    const std::string output = captured_.write("output", "");
    const std::string errors = captured_.write("errors", "");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, errors.c_str(), O_WRONLY, 0);
    const int error =
        posix_spawn(&process_, executable.c_str(), &files, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0) throw std::system_error(error, std::generic_category(), executable);
}

Program::~Program() {
    kill();
    if (!status_) waitpid(process_, nullptr, 0);
}

bool Program::is_running() {
    int status = 0;
    if (!status_ && waitpid(process_, &status, WNOHANG) == process_) {
        status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return !status_;
}

void Program::kill(int signal) {
    if (is_running()) ::kill(process_, signal);
}

Outcome Program::wait(std::chrono::milliseconds limit) {
    if (!poll_until(limit, [this] { return !is_running(); })) {
        throw std::runtime_error("the program did not end; it said:\n" + captured_.read("errors"));
    }
    return {*status_, captured_.read("output"), captured_.read("errors")};
}

std::string Program::wait_for(std::string_view text, std::chrono::milliseconds limit) {
    std::string errors;
    const auto has_text = [&] { return errors.find(text) != std::string::npos; };
    poll_until(limit, [&] {
        const bool had_ended = !is_running();
        errors = captured_.read("errors");
        return had_ended || has_text();
    });
    if (has_text()) return errors;
    throw std::runtime_error("the program never said \"" + std::string(text) + "\", but:\n" +
                             errors);
}

Outcome run_program(std::vector<std::string> arguments) {
    return Program(std::move(arguments)).wait();
}

}  // namespace fedling::test
