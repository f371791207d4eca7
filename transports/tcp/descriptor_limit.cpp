#include "descriptor_limit.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <string>

namespace fedling::tcp {
namespace {

constexpr rlim_t spare_descriptors = 32;

rlimit current_limit() {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return limit;
}

}  // namespace

bool leaves_descriptors_spare(int descriptor) {
    // A new descriptor has the lowest free number, so all below it are in use.
    const rlim_t needed = static_cast<rlim_t>(descriptor) + spare_descriptors;
    rlimit limit = current_limit();
    if (needed < limit.rlim_cur) return true;
    limit.rlim_cur = std::min(2 * needed, limit.rlim_max);
    return ::setrlimit(RLIMIT_NOFILE, &limit) == 0 && needed < limit.rlim_cur;
}

Diagnosis out_of_descriptors() {
    return {.cause = "this process may have only " + std::to_string(current_limit().rlim_cur) +
                     " files open, so it can take no more connections",
            .fix = "raise the hard limit: `ulimit -Hn`, or LimitNOFILE for a systemd service"};
}

}  // namespace fedling::tcp
