#include <cstdio>
#include <exception>
#include <new>

#include <fedling/support/error.hpp>

#include "cli/commands.hpp"

namespace {

enum ExitStatus : unsigned char { done = 0, run_failed = 1, bad_input = 2 };

int fail(ExitStatus status, const char* message) {
    std::fprintf(stderr, "error: %s\n", message);
    return status;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        fedling::cli::dispatch(argc, argv);
    } catch (const fedling::InputError& error) {
        return fail(bad_input, error.what());
    } catch (const std::bad_alloc&) {
        return fail(run_failed, "out of memory\n  fix: use less data, or a smaller model or batch");
    } catch (const std::exception& error) {
        return fail(run_failed, error.what());
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        return fail(run_failed, "standard output could not be written");
    }
    return done;
}
