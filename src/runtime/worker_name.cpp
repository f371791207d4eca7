#include "runtime/worker_name.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include <fedling/spec/digest.hpp>
#include <fedling/spec/limits.hpp>
#include <fedling/support/error.hpp>
#include <fedling/support/text.hpp>

namespace fedling {

std::string given_name(const std::string& wanted, const std::optional<Key>& key) {
    const std::string key_name = key ? key->name() : "";
    if (!key_name.empty() && !wanted.empty() && key_name != wanted) {
        throw InputError({.file = key->file().string(),
                          .cause = fmt::format("is the key of {}, not of {}", in_quotes(key_name),
                                               in_quotes(wanted)),
                          .fix = "leave out the name: a worker with a key takes the key's"});
    }
    if (wanted.size() > limits::worker_name_bytes) {
        throw InputError({.cause = fmt::format("the name {} is longer than {} bytes",
                                               in_quotes(wanted), limits::worker_name_bytes),
                          .fix = "shorten it"});
    }
    return key_name.empty() ? wanted : key_name;
}

std::string default_name(std::uint64_t purpose) {
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    const std::string_view name = host.data();
    return fmt::format("{}-{:06x}", name.substr(0, std::min<std::size_t>(name.find('.'), 32)),
                       digest(bytes_of(name), purpose) >> 40);
}

}  // namespace fedling
